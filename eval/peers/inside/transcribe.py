"""faster-whisper on single utterances. Arguments: the weights, a JSON list of clips, the reply."""

import json
import sys
from pathlib import Path

from faster_whisper import WhisperModel, decode_audio

RATE = 16000

weights, request, reply = map(Path, sys.argv[1:])
model = WhisperModel(str(weights / "ctranslate2"), "cpu", compute_type="int8", cpu_threads=1)
texts = []
for clip in json.loads(request.read_text()):
    samples = decode_audio(clip["audio"])[round(clip["start"] * RATE) : round(clip["end"] * RATE)]
    segments, _ = model.transcribe(
        samples, language=clip["language"], beam_size=1, temperature=0, without_timestamps=True
    )
    texts.append("".join(segment.text for segment in segments))
reply.write_text(json.dumps(texts))
