"""Recognition, endpointing and translation, joined."""

from sst.cascade.detection import detect_language
from sst.cascade.engines import Engines
from sst.cascade.pipeline import Pipeline
from sst.cascade.session import Resume, Session
from sst.cascade.text import TextTranslator

__all__ = ["Engines", "Pipeline", "Resume", "Session", "TextTranslator", "detect_language"]
