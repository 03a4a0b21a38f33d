"""The fields that reproduce a tab's result, as they arrive from a link or after a reload."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class LinkFields:
    """Named strings from the browser. Each name is part of the link format.

    `text`, `text2`, `topics`, `list` and `query` are the contents of text boxes. `model` is a
    model's name, `labels` the label filter with one label per line, `threshold` a percentage and
    `page` a 1-based page number. `tokens` and `details` are flags.

    Attributes:
        values: The fields by name.
        is_from_session: Whether this browser tab stored them before a reload. Only then can they
            have `reference`, the picked model's reference.
    """

    values: dict[str, str] = field(default_factory=dict)
    is_from_session: bool = False

    def get_text(self, name: str) -> str:
        """Return the field `name`, or "" if it is absent."""
        return self.values.get(name, "")

    def get_integer(self, name: str) -> int:
        """Return the field `name` as an integer, or 0 if it is absent or invalid."""
        try:
            return int(self.get_text(name))
        except ValueError:
            return 0
