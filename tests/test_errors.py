import importlib

import pytest

from sst.errors import ConfigError, needs_extra


def test_a_missing_package_is_named_with_the_command_that_installs_it():
    with pytest.raises(ConfigError) as caught, needs_extra("train", "training"):
        importlib.import_module("no_such_package.part")
    assert str(caught.value) == (
        "training needs no_such_package, which is not installed: "
        "run pip install '.[train]' in a clone of this project"
    )


def test_a_missing_module_of_our_own_is_not_blamed_on_the_install():
    with pytest.raises(ModuleNotFoundError), needs_extra("train", "training"):
        importlib.import_module("sst.no_such_module")
