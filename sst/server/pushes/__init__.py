"""Live captions sent on to Zoom, Teams and YouTube."""
