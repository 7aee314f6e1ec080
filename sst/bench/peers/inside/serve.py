"""WhisperLiveKit's own server, with its own arguments."""

import sys
from importlib import import_module

from whisperlivekit.whisper import _ALIGNMENT_HEADS

# It finds a model's alignment heads by name, and so not for weights that are given as a folder.
sys.argv += ["--custom-alignment-heads", _ALIGNMENT_HEADS["base"].decode()]
import_module("whisperlivekit.basic_server").main()  # it reads the arguments on import
