"""The entry point of `python -m seqdemo`."""

from seqdemo.cli.main import main

raise SystemExit(main())
