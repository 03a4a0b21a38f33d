"""`seqdemo models`: list the built-in and trained models."""

from argparse import Namespace

from seqdemo.cli.formatting import strip_control_characters
from seqdemo.data.formats.json_records import format_json_line
from seqdemo.errors import Message
from seqdemo.models.registry import (
    LANGUAGE_ROUTES,
    list_built_in_models,
    list_user_models,
    read_cards,
)


def run_command(arguments: Namespace) -> None:
    """Print one line per model, or the model cards as JSON."""
    cards = read_cards(list_built_in_models()) + read_cards(list_user_models())
    if arguments.json:
        print(format_json_line([card.to_dict() for card in cards]))
        return
    name_width = max(len(card.name) for card in cards)
    for card in cards:
        description = card.description or ", ".join(card.labels)
        print(strip_control_characters(f"{card.name:{name_width}}  {card.task:10}  {description}"))
    print()
    print(Message("cli.language_routers", routers=list(LANGUAGE_ROUTES)))
