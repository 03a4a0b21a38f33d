"""The README of a shared model, with the front matter that the Hub reads."""

import json
from pathlib import Path

import regex
from huggingface_hub import ModelCardData

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import ModelCard

SEQDEMO_USAGE = (
    "A model for seqdemo. Import its zip file on the Fine-tune tab, or pass its Hub id or its "
    "directory to `seqdemo.load`.\n"
)

_LICENSE_PATTERN = regex.compile(r"\b(?:CC BY(?:-NC)?(?:-SA)? 4\.0|Apache-2\.0|MIT)\b")
_HUB_ID_PATTERN = regex.compile(r"[\w.-]+(?:/[\w.-]+)?", regex.ASCII)


def get_license_id(license_text: str) -> str:
    """Return the Hub's identifier of the one license in `license_text`, or "other" or "unknown"."""
    match sorted(set(_LICENSE_PATTERN.findall(license_text))):
        case [name]:
            return name.lower().replace(" ", "-")
        case _:
            return "other" if license_text else "unknown"


def get_pipeline_tag(card: ModelCard) -> str:
    """Return the Hub's name for the task of `card`."""
    if "score" in card.components:
        return "sentence-similarity"
    return "token-classification" if TASK_SPECS[card.task].has_spans else "text-classification"


def build_readme(card: ModelCard, body: str = SEQDEMO_USAGE, library: str = "seqdemo") -> str:
    """Return the front matter, the Markdown `body`, and `card` as a code block.

    The code block keeps the user's labels from being read as Markdown. `base_model` omits an
    encoder from a local directory, which the Hub would reject.
    """
    encoders = [
        name
        for name in dict.fromkeys(config.encoder for config in card.components.values())
        if _HUB_ID_PATTERN.fullmatch(name) and not Path(name).is_dir()
    ]
    metadata = ModelCardData(
        library_name=library,
        base_model=encoders[0] if encoders else None,
        license=get_license_id(card.license),
        pipeline_tag=get_pipeline_tag(card),
        language=card.languages or None,
    )
    card_json = json.dumps(card.to_dict(), ensure_ascii=False, indent=1).replace("\n", "\n    ")
    return f"---\n{metadata.to_yaml()}\n---\n\n{body}\nIts card:\n\n    {card_json}\n"
