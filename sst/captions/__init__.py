"""Events as text for people and their programs: lines, subtitles, documents and live captions."""
