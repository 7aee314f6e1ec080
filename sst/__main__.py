"""`python -m sst` is the `sst` command."""

from sst.cli.main import main

raise SystemExit(main())
