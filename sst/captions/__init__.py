"""Events as text for people and their programs: lines, transcripts and speaker turns."""
