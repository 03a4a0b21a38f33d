"""`seqdemo deploy`: create or update a Hugging Face Space."""

import logging
from argparse import Namespace

from seqdemo.deployment import space
from seqdemo.environment import get_password
from seqdemo.errors import Message, UserError
from seqdemo.workspace.settings import load_settings

log = logging.getLogger("seqdemo")


def run_command(arguments: Namespace) -> None:
    """Deploy the Space and print its URL, or write its files to the `--dry-run` directory."""
    space.check_space_id(arguments.space)
    settings = load_settings(arguments.settings)
    settings.check_models_exist()
    settings = space.add_default_models(settings, arguments.model)
    if not get_password():
        log.warning("%s", Message("cli.password_not_set"))
    if not arguments.dry_run:
        print(space.deploy_space(arguments.space, settings, arguments.public, arguments.hardware))
        return
    try:
        space.write_space_files(settings, arguments.dry_run)
    except OSError as error:
        raise UserError(
            "deployment.output_not_writable", path=arguments.dry_run, detail=str(error)
        ) from error
    print(arguments.dry_run)
