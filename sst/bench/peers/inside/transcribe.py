"""Greedy faster-whisper on one thread. Arguments: the weights, a JSON list of clips, the reply."""

import json
import sys
import time
from pathlib import Path

from faster_whisper import WhisperModel, decode_audio

RATE = 16000


def transcribe(samples, language):
    # Past one window it needs timestamps to find its place, or loses the words at each cut.
    is_short = len(samples) <= 30 * RATE
    started = time.process_time()
    segments, _ = model.transcribe(
        samples, language=language, beam_size=1, temperature=0, without_timestamps=is_short
    )
    text = "".join(segment.text for segment in segments)
    return {"text": text, "cpu_s": time.process_time() - started}


weights, request, reply = map(Path, sys.argv[1:])
model = WhisperModel(str(weights / "ctranslate2"), "cpu", compute_type="int8", cpu_threads=1)
results = []
for clip in json.loads(request.read_text()):
    samples = decode_audio(clip["audio"])[round(clip["start"] * RATE) : round(clip["end"] * RATE)]
    results.append(transcribe(samples, clip["language"]))
reply.write_text(json.dumps(results))
