"""The `sst` command."""
