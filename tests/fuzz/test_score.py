"""`sst score` on damaged logs and references gives numbers, or status 2 and one message."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sst.evaluation.datasets import read_reference
from tests.evaluation.conftest import command, oracle, realsi, talk  # noqa: F401 (fixtures)
from tests.fuzz.damage import damaged_bytes, damaged_json
from tests.fuzz.effort import fuzzed, only_in_make_fuzz
from tests.fuzz.outcomes import taken_or_refused

pytestmark = only_in_make_fuzz


def as_jsonl(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


@pytest.fixture(params=[("talk", "de"), ("realsi", "zh")], ids=lambda case: case[0])
def sound(request):
    """A reference with speakers, and a log of it with every field that is scored."""
    name, target = request.param
    path = request.getfixturevalue(name)
    log = list(request.getfixturevalue("oracle")(read_reference(path), target))
    log.insert(2, {"type": "speaker", "line": 1, "speaker": "Speaker01"})
    for number, event in enumerate(log, 1):
        event |= {"id": number, "wall_s": float(number)}
        if event["type"] == "source":
            event |= {"start_s": 0.5, "end_s": event["audio_s"], "replace": False}
    reference = json.loads(path.read_text("utf-8"))
    for segment in reference.get("segments", []):
        segment["speaker"] = "Ada"
    return log, reference


@fuzzed(15)
@given(data=st.data())
def test_logs_and_references(tmp_path, command, sound, data):  # noqa: F811
    files = {}
    victim = data.draw(st.sampled_from(["log", "reference"]))
    writers = {"log": as_jsonl, "reference": lambda value: json.dumps(value).encode()}
    for (name, write), value in zip(writers.items(), sound, strict=True):
        content = write(value)
        if name == victim:
            content = data.draw(damaged_json(value).map(write) | damaged_bytes(content))
        files[name] = tmp_path / f"{name}.json"
        files[name].write_bytes(content)
    with taken_or_refused():
        status, out, err = command("score", files["log"], "--reference", files["reference"])
    if status:
        assert (status, out, err.count("sst: error: ")) == (2, "", 1)
    else:
        assert "signature" in json.loads(out, parse_constant=refuse)
