import re
from pathlib import Path

import pytest

from sst.config import PRESETS, MtSettings, Settings, load_settings, setting_keys
from sst.errors import ConfigError

ROOT = Path(__file__).parents[1]


def test_overrides_beat_the_file_which_beats_the_preset(tmp_path):
    path = tmp_path / "a.toml"
    path.write_bytes(b'\xef\xbb\xbflatency = "high"\r\n[mt]\r\ntau = 0.11\r\nk = 7\r\n')
    settings = load_settings(path, ["mt.k = 9"])
    assert (settings.mt.tau, settings.mt.k) == (0.11, 9)
    assert settings.asr == load_settings(overrides={"latency": "high"}).asr != Settings().asr


def test_an_override_may_be_a_toml_list_or_string():
    settings = load_settings(overrides=['server.targets=["de", "fr"]', 'mt.adapter="a=b"'])
    assert (settings.server.targets, settings.mt.adapter) == (("de", "fr"), "a=b")


def test_the_servers_languages_may_be_written_as_on_the_command_line():
    server = load_settings(overrides=["server.source=English", "server.targets=de-AT, FR"]).server
    assert (server.source, server.targets) == ("en", ("de", "fr"))


def test_a_section_may_be_given_as_an_object():
    assert Settings(mt=MtSettings(k=5)).mt.k == 5


@pytest.mark.parametrize("latency", PRESETS)
def test_changing_the_preset_keeps_other_settings(latency):
    changed = load_settings(overrides=["latency=offline", "mt.k=9"]).with_latency(latency)
    assert changed == load_settings(overrides=[f"latency={latency}", "mt.k=9"])


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("mt.tua=1", "unknown setting 'mt.tua'; did you mean 'mt.tau'?"),
        ("ars.tau=1", "did you mean 'asr.tau'"),
        ("tau=1", "did you mean 'asr.tau' or 'mt.tau'?"),
        ("asr.step-ms=100", "did you mean 'asr.step_ms'?"),
        ("colour=red", "unknown setting 'colour'"),
        ("mt.tau=2", "bad value '2' for mt.tau: it should be less than or equal to 1"),
        ("mt.tau=0,5", "bad value '0,5' for mt.tau"),
        ("mt.tau=nan", "bad value 'nan' for mt.tau"),
        ("mt.tau.x=1", "for mt.tau"),
        ("latency=fast", "'low', 'balanced', 'high' or 'offline'"),
        ("latency=[1]", "for latency"),
        ("latency=[1", "not a TOML list"),
        ("mt=1", "'mt' is a section"),
        ("mt.tau", "'mt.tau' is not KEY=VALUE"),
        ("=1", "is not KEY=VALUE"),
    ],
)
def test_a_bad_override_gets_one_short_message(override, message):
    with pytest.raises(ConfigError, match=re.escape(message)) as caught:
        load_settings(overrides=[override])
    assert "\n" not in str(caught.value)


def test_a_value_cannot_be_used_as_a_section():
    with pytest.raises(ConfigError, match="'threads' holds a value"):
        load_settings(overrides=["threads=1", "threads.count=2"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, r"a\.toml: No such file"),
        (b"threads = 1\nlatency = low\n", r"a\.toml is not valid TOML.*line 2"),
        ("threads = 1".encode("utf-16"), r"a\.toml, line 1: not UTF-8"),
        (b"[endpoint]\nthreads = 1\n", "'endpoint.threads'; did you mean 'threads'"),
    ],
)
def test_a_bad_file_gets_one_short_message(tmp_path, content, message):
    path = tmp_path / "a.toml"
    if content:
        path.write_bytes(content)
    with pytest.raises(ConfigError, match=message):
        load_settings(path)


def test_the_ready_files_load_and_differ():
    files = sorted((ROOT / "configs").glob("*.toml"))
    assert len({Settings(), *map(load_settings, files)}) == len(files) + 1 > 1


def test_the_manual_lists_exactly_the_settings():
    manual = (ROOT / "docs" / "settings.md").read_text("utf-8").partition("## Reference")[2]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", manual, re.MULTILINE))
    assert sorted(re.findall(r"`([a-z_.]+)`", first_cells)) == sorted(setting_keys())


def test_a_choice_may_be_typed_in_any_case():
    typed = ["latency=LOW", "device=CPU", "mt.policy=Wait-K"]
    assert load_settings(None, typed) == load_settings(None, [pair.lower() for pair in typed])
