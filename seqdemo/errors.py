"""User-facing messages and errors. Each has a code and parameters, so it can be translated.

The code `formats.empty_file` is the key `empty_file` in
`assets/locales/LANGUAGE/messages/formats.toml`. A template may use the message's parameters and
the interface terms in `terms.toml`, such as `{text_column_option}`.
"""

from collections.abc import Callable
from functools import cache
from pathlib import PurePath
from typing import Any, Literal, Self

from seqdemo.paths import ASSETS_DIRECTORY

Interface = Literal["cli", "page"]
_MAX_LISTED_ITEMS = 30


@cache
def load_message_catalog(language: str, name: str) -> dict[str, Any]:
    """Return the templates of the catalog `name` in `language`, by key."""
    import tomllib  # deferred, as most commands format no message

    path = ASSETS_DIRECTORY / "locales" / language / "messages" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def format_message(
    code: str,
    parameters: dict[str, Any],
    language: str = "en",
    interface: Interface = "cli",
    format_path: Callable[[PurePath], str] = str,
) -> str:
    """Fill in the template of `code`.

    Args:
        code: `CATALOG.KEY`.
        parameters: Values by placeholder. A `Message` or `UserError` is translated too, and a
            list, tuple or set is joined with commas.
        language: "en" or "ko".
        interface: Selects the terms for options: command-line flags, or the page's controls.
        format_path: Converts each path parameter to text.
    """

    def format_value(value: Any) -> Any:
        if isinstance(value, Message | UserError):
            return format_message(value.code, value.parameters, language, interface, format_path)
        if isinstance(value, PurePath):
            return format_path(value)
        if isinstance(value, list | tuple | set | frozenset):
            items = sorted(value) if isinstance(value, set | frozenset) else value
            listed = ", ".join(str(format_value(item)) for item in items[:_MAX_LISTED_ITEMS])
            return f"{listed}, …" if len(items) > _MAX_LISTED_ITEMS else listed
        return value

    catalog_name, _, key = code.partition(".")
    values = {name: format_value(value) for name, value in parameters.items()}
    terms = load_message_catalog(language, "terms")[interface]
    return load_message_catalog(language, catalog_name)[key].format_map(terms | values)


class Message(str):
    """A notice or error text. Its string value is the English command-line wording."""

    code: str
    parameters: dict[str, Any]

    def __new__(cls, code: str, /, **parameters: Any) -> Self:
        message = super().__new__(cls, format_message(code, parameters))
        message.code = code
        message.parameters = parameters
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        # The formatted text is restored, as each spooled row has a location.
        return _restore_message, (str(self),), vars(self)


def _restore_message(text: str) -> Message:
    return str.__new__(Message, text)


def _restore_error(error_type: type["UserError"], message: Message) -> "UserError":
    return error_type.__new__(error_type, message)


class UserError(ValueError):
    """An error that the user can fix. Its message names the invalid value and the remedy.

    Attributes:
        code: Identifies the kind of error, such as `models.unknown_model`.
        parameters: The values in the message, by name.
        message: The text, as a `Message`.
    """

    def __init__(self, code: str, /, **parameters: Any) -> None:
        self.code = code
        self.parameters = parameters
        self.message = Message(code, **parameters)
        super().__init__(self.message)

    def __reduce__(self) -> tuple[Any, ...]:
        # The default would pass the formatted text to `__init__` as a code.
        return _restore_error, (type(self), self.message), vars(self)
