"""The rule that recognition and translation share: commit the longest stable prefix."""
