"""Small references, and logs whose scores are known in advance."""

import json

import pytest

from sst.cli.main import main

TALK = [
    (0.5, 4.5, "The red train leaves at noon.", "Der rote Zug fährt um zwölf Uhr ab."),
    (5.0, 8.0, "Nobody knows the driver.", "Niemand kennt den Fahrer dieses Zuges."),
    (9.0, 14.0, "We will wait by the old bridge.", "Wir werden an der alten Brücke warten."),
]
REALSI_TALK = [
    (1000, 5000, "We build a neural network.", "我们构建一个神经网络。", "神经网络"),
    (5500, 11500, "It runs on a small GPU.", "它在一块小 GPU 上运行。", "GPU"),
    (12000, 20000, "Thank you all for coming.", "谢谢大家的到来。", None),
]


class Events(list):
    """A log in its JSON form, built up an event at a time."""

    def __init__(self, source="en", targets=("de",)):
        super().__init__([{"type": "session.start", "source": source, "targets": list(targets)}])

    def source(self, line, text, audio_s=None, **more):
        return self.add(
            "source", line=line, lang=self[0]["source"], text=text, audio_s=audio_s, **more
        )

    def target(self, line, text, audio_s=None, **more):
        lang = self[0]["targets"][0]
        return self.add("target", line=line, lang=lang, text=text, audio_s=audio_s, **more)

    def add(self, kind, **fields):
        self.append({"type": kind} | {k: v for k, v in fields.items() if v is not None})
        return self

    def save(self, path):
        path.write_text("".join(json.dumps(event) + "\n" for event in self), "utf-8")
        return path


@pytest.fixture
def events():
    return Events


@pytest.fixture
def oracle():
    """Each segment's reference texts, all at once at its end."""

    def log(reference, target):
        made = Events(reference.language, [target])
        for line, segment in enumerate(reference.segments, start=1):
            made.source(line, segment.text, segment.end)
            made.target(line, segment.translations[target], segment.end)
            made.add("line.end", line=line, start_s=segment.start, end_s=segment.end)
        return made.add("session.end")

    return log


@pytest.fixture
def talk(tmp_path):
    """A reference in the corpus's form. Its words divide each segment evenly."""
    segments = []
    for start, end, text, german in TALK:
        step = (end - start) / len(text.split())
        words = [[w, start + i * step, start + (i + 1) * step] for i, w in enumerate(text.split())]
        times = {"start": start, "end": end}
        segments.append(times | {"text": text, "translations": {"de": german}, "words": words})
    form = {"audio": "talk.wav", "language": "en", "duration": 15.0, "segments": segments}
    path = tmp_path / "talk.json"
    path.write_text(json.dumps(form, indent=1), "utf-8")
    return path


@pytest.fixture
def realsi(tmp_path):
    """A talk in RealSI's form, where its repository would keep it."""
    segments = [
        {
            "start_time": start,
            "end_time": end,
            "src_text": text,
            "trg_text": chinese,
            "utterance": [
                {
                    "sub_start_time": start,
                    "sub_end_time": end,
                    "sub_src_text": text,
                    "sub_trg_text": chinese,
                    "term": [{"src": "", "trg": term}] if term else [],
                }
            ],
        }
        for start, end, text, chinese, term in REALSI_TALK
    ]
    path = tmp_path / "realsi" / "data" / "en2zh" / "json" / "en2zh-01-demo.json"
    path.parent.mkdir(parents=True)
    form = {"vid": "en2zh-01-demo", "duration": 19000, "segment": segments}
    path.write_text(json.dumps(form, ensure_ascii=False, indent=1), "utf-8")
    return path


@pytest.fixture
def command(capsys):
    """Runs `sst` here, and gives its exit status, standard output and standard error."""

    def run(*words):
        return main(list(map(str, words))), *capsys.readouterr()

    return run
