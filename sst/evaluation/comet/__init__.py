"""COMET, in an environment of its own: its pinned libraries cannot be installed beside ours."""
