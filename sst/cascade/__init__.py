"""Recognition, endpointing and translation, joined."""

from sst.cascade.engines import Engines
from sst.cascade.language import detect_language
from sst.cascade.pipeline import Pipeline
from sst.cascade.resume import Resume
from sst.cascade.session import Session
from sst.cascade.text import TextTranslator

__all__ = ["Engines", "Pipeline", "Resume", "Session", "TextTranslator", "detect_language"]
