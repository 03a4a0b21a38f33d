"""Agreement of transformers exports with their originals: python -m benchmarks.export MODEL...

`--input FILE` has a text on each line, and is passed to every export.
"""

import argparse
import tempfile
import time
from pathlib import Path

from seqdemo.deployment.transformers_export.workflow import export_transformers


def main() -> None:
    """Export each model to a temporary directory, and print its report and its CPU time."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--input", type=Path)
    arguments = parser.parse_args()
    inputs = arguments.input.read_text(encoding="utf-8").splitlines() if arguments.input else []
    for name in arguments.models:
        start = time.process_time()
        with tempfile.TemporaryDirectory() as directory:
            report = export_transformers(name, Path(directory, "export"), inputs)
        print(f"{name}: {time.process_time() - start:.0f} core-seconds")
        print(*report.list_messages(), sep="\n")


if __name__ == "__main__":
    main()
