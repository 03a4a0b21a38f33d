"""`seqdemo download`: download all encoders for offline use."""

import logging
from argparse import Namespace

from seqdemo.cli.progress_bar import show_progress_bar
from seqdemo.deployment.offline import download_encoders
from seqdemo.errors import Message
from seqdemo.workspace.settings import load_settings

log = logging.getLogger("seqdemo")


def run_command(arguments: Namespace) -> None:
    """Download the encoders, copy them to the `--to` directory, and print their Hub ids."""
    settings = load_settings(arguments.settings)
    settings.check_models_exist()
    with show_progress_bar() as progress:
        repositories = download_encoders(settings, arguments.to, progress)
    print("\n".join(repositories))
    if arguments.to:
        log.info("%s", Message("cli.offline_instructions", path=arguments.to))
