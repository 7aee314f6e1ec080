"""Errors that a user can act on. Each message names the cause."""


class SstError(Exception):
    """Base of every error that is shown to the user without a traceback."""


class InputError(SstError, ValueError):
    """Audio, text or data that cannot be read."""


class ConfigError(SstError, ValueError):
    """An unknown or impossible setting or language."""


class ModelError(SstError):
    """A model or adapter that cannot be fetched or loaded."""


class OutageError(ModelError):
    """A model's server does not answer for now. The same request may succeed later."""
