"""Errors that a user can act on. Each message names the cause."""


class SstError(Exception):
    """Base of every error that is shown to the user without a traceback."""


class InputError(SstError, ValueError):
    """Audio, text or data that cannot be read."""


class ConfigError(SstError, ValueError):
    """An unknown or impossible setting or language."""


class ModelError(SstError):
    """A model or adapter that cannot be fetched or loaded."""


class ServerError(ModelError):
    """A model's server did not do as asked. `status` is its HTTP status, if it gave one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class OutageError(ServerError):
    """The same request may succeed later."""
