"""Locations of the files that ship with the package."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent
# A wheel has the assets inside the package; a checkout has them next to it.
_IS_WHEEL = (PACKAGE_DIRECTORY / "assets").is_dir()
ASSETS_DIRECTORY = (PACKAGE_DIRECTORY if _IS_WHEEL else PACKAGE_DIRECTORY.parent) / "assets"
# Holds app.py, requirements.txt and LICENSE, which `seqdemo deploy` uploads.
PROJECT_DIRECTORY = PACKAGE_DIRECTORY / "project" if _IS_WHEEL else PACKAGE_DIRECTORY.parent
