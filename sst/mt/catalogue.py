"""Which model translates which pair of languages."""

from sst.errors import ConfigError
from sst.languages import english_name

_MODELS = {
    ("en", "de"): "google-t5/t5-small",
    ("en", "fr"): "google-t5/t5-small",
    ("en", "ro"): "google-t5/t5-small",
}


def model_for(source: str, target: str) -> str:
    if (source, target) not in _MODELS:
        known = ", ".join(f"{first} to {second}" for first, second in _MODELS)
        raise ConfigError(
            f"no model translates {english_name(source)} ({source}) to {english_name(target)} "
            f"({target}); there are models for {known}"
        )
    return _MODELS[source, target]
