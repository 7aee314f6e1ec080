"""The ready deployments in configs/, and the manual's commands for them."""

import re

import pytest

import sst
from tests.server.programs import CONFIGS

ROOT = CONFIGS.parents[1]
MANUAL = ROOT / "docs" / "deployment.md"
SETTINGS = sorted(CONFIGS.parent.rglob("*.toml"))


@pytest.mark.parametrize("path", SETTINGS, ids=lambda path: path.name)
def test_a_file_loads_and_the_manual_starts_what_it_needs(path):
    settings, manual = sst.load_settings(path), MANUAL.read_text("utf-8")
    assert f"--config {path.relative_to(ROOT)}" in manual
    for side in (settings.asr, settings.mt):
        if side.remote.url:
            port = side.remote.url.rpartition(":")[2]
            assert re.search(rf"{re.escape(side.model)} .*--port {port}\b", manual)


def test_the_commands_name_files_that_exist():
    files = [MANUAL, *(path for path in CONFIGS.parent.rglob("*") if path.is_file())]
    text = "".join(path.read_text("utf-8") for path in files)
    named = re.findall(r"\b(?:configs|docs|sst)/[\w/-]+\.\w+", text)
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
