"""Writes the speech that `sst bench` ships with, so that it needs no synthesiser."""

from pathlib import Path

import av

from sst.audio import SAMPLE_RATE
from sst.audio.synthesis import speak
from sst.bench.talks import SHIPPED

TEXT = (
    "Good morning, and thank you all for coming. "
    "Last year the council asked us to find out why so many young families are leaving the city. "
    "We spoke to more than three hundred of them, and nearly all gave the same answer. "
    "They cannot find a place to live that is close to their work. "
    "Rents have risen twice as fast as wages, and hardly any new homes have been built. "
    "Some parents now spend two hours a day on the train, and see their children only at night. "
    "Others have given up, and moved to smaller towns where a garden is still within reach. "
    "This matters to all of us, because our schools and hospitals depend on these people. "
    "The good news is that other cities have faced the same problem, and some have solved it. "
    "Over the next twenty minutes I will show you what we learned, and what other towns have done. "
    "After that there will be time for your questions, and I hope that you have many."
)


def write(path: Path) -> None:
    frame = av.AudioFrame.from_ndarray(speak(TEXT, pause_s=0.5)[None], format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libopus", SAMPLE_RATE, layout="mono", bit_rate=16_000)
        file.mux([*stream.encode(frame), *stream.encode(None)])


if __name__ == "__main__":
    write(SHIPPED)
