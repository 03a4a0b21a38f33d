"""The directories of the checkout that tests read."""

from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).parent.parent
TEST_SETS_DIRECTORY = PROJECT_DIRECTORY / "benchmarks" / "written"
