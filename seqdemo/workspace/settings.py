"""The settings file `seqdemo.toml`: the page's branding, tabs, examples and public models."""

import difflib
import os
import tomllib
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    StrictBool,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
)

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import Message, UserError
from seqdemo.models.registry import (
    LANGUAGE_ROUTES,
    is_model_missing,
    list_built_in_models,
    load_artifact,
    read_cards,
)


class AnalysisTab(NamedTuple):
    """A tab's default model, and the tasks whose models it offers."""

    default_model: str
    tasks: tuple[str, ...]


_DEFAULT_MODELS_BY_TAB = {
    "entities": "ner",
    "pos": "pos",
    "similarity": "similarity",
    "headlines": "headlines",
}
ANALYSIS_TABS = {
    tab: AnalysisTab(model, tuple(task for task, spec in TASK_SPECS.items() if spec.tab == tab))
    for tab, model in _DEFAULT_MODELS_BY_TAB.items()
}
OVERVIEW_ANALYSES = ("headlines", "entities", "pos")  # the tabs whose models Overview runs
TEXT_TABS = ["overview", *ANALYSIS_TABS]  # these have a text box and examples
TABS = [*TEXT_TABS, "files", "fine-tune", "models"]
SETTINGS_FILENAME = "seqdemo.toml"
LOGO_MEDIA_TYPES = {
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".webp": "webp",
    ".svg": "svg+xml",
}
_MAX_LOGO_BYTES = 500_000  # the logo is embedded in the page

_ExamplesByTab = dict[str, dict[str, list[str]]]


def _describe_unknown_name(name: str, choices: list[str]) -> Message:
    if matches := difflib.get_close_matches(name, choices, n=1):
        return Message("workspace.misspelled_name", name=name, suggestion=matches[0])
    return Message("workspace.unknown_name", name=name, choices=choices)


def _validate_choice(choices: list[str], name: str) -> str:
    if name not in choices:
        raise ValueError(_describe_unknown_name(name, choices))
    return name


def _validate_logo(logo: str, info: ValidationInfo) -> str:
    """Return the logo's absolute path. `info.context` is the directory of the settings file."""
    if not logo:
        return logo
    path = Path(info.context or "", logo)
    if path.suffix.lower() not in LOGO_MEDIA_TYPES or path.stat().st_size > _MAX_LOGO_BYTES:
        suffixes = list(LOGO_MEDIA_TYPES)
        limit = _MAX_LOGO_BYTES // 1000
        raise ValueError(
            Message("workspace.invalid_logo", path=path, suffixes=suffixes, limit=limit)
        )
    return str(path.resolve())


def _validate_example_sizes(examples_by_tab: _ExamplesByTab) -> _ExamplesByTab:
    for tab, examples in examples_by_tab.items():
        takes_pairs = any(spec.takes_pairs for spec in TASK_SPECS.values() if spec.tab == tab)
        for title, texts in examples.items():
            if takes_pairs and len(texts) != 2:
                raise ValueError(Message("workspace.expected_pair_example", tab=tab, title=title))
            if not takes_pairs and len(texts) != 1:
                raise ValueError(Message("workspace.expected_text_example", tab=tab, title=title))
    return examples_by_tab


def _remove_duplicates(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _wrap_in_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


_TabName = Annotated[str, AfterValidator(partial(_validate_choice, TABS))]
_TabNames = Annotated[list[_TabName], Field(min_length=1), AfterValidator(_remove_duplicates)]
_AnalysisTabName = Annotated[str, AfterValidator(partial(_validate_choice, list(ANALYSIS_TABS)))]
_TextTabName = Annotated[str, AfterValidator(partial(_validate_choice, TEXT_TABS))]
_OneOrMoreStrings = Annotated[list[str], Field(min_length=1), BeforeValidator(_wrap_in_list)]
_Examples = Annotated[dict[str, _OneOrMoreStrings], Field(min_length=1)]


@dataclass(frozen=True)
class AppSettings:
    """The settings. Each field's name is its key in the file, except for `path`.

    Attributes:
        title: The page's title.
        tagline: The line under the title.
        logo: The path of an image, or "".
        tabs: The listed tabs, in order. `visible_tabs` may add the Files tab.
        models: By tab, the models that visitors may use. The first is the default.
        examples: By tab and title, the text or sentence pair of each example.
        repository: The Hub repository that trained models are synchronized with, or "".
        warm: Whether to load the default models at startup.
        path: The settings file.
    """

    __pydantic_config__ = ConfigDict(extra="forbid")

    title: str = "seqdemo"
    tagline: str = ""
    logo: Annotated[str, AfterValidator(_validate_logo)] = ""
    tabs: _TabNames = field(default_factory=TABS.copy)
    models: dict[_AnalysisTabName, _OneOrMoreStrings] = field(default_factory=dict)
    examples: Annotated[dict[_TextTabName, _Examples], AfterValidator(_validate_example_sizes)] = (
        field(default_factory=dict)
    )
    repository: str = ""
    warm: StrictBool = field(default_factory=lambda: "SPACE_ID" in os.environ)
    path: InstanceOf[Path] = field(default=Path(SETTINGS_FILENAME), compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the values by their keys in the file."""
        return {key: value for key, value in asdict(self).items() if key != "path"}

    @property
    def visible_tabs(self) -> list[str]:
        """`tabs`, with the Files tab after the last analysis tab unless it is listed.

        Overview is omitted if none of its analyses is offered.
        """
        has_overview = not set(OVERVIEW_ANALYSES).isdisjoint(self.analysis_tabs)
        tabs = [tab for tab in self.tabs if tab != "overview" or has_overview]
        indexes = [index for index, tab in enumerate(tabs) if tab in ANALYSIS_TABS]
        if "files" in tabs or not indexes:
            return tabs
        return [*tabs[: indexes[-1] + 1], "files", *tabs[indexes[-1] + 1 :]]

    @property
    def analysis_tabs(self) -> list[str]:
        """The tabs whose models are offered: those listed, or else those of Files or Overview."""
        if listed_tabs := [tab for tab in self.tabs if tab in ANALYSIS_TABS]:
            return listed_tabs
        if "files" in self.tabs:
            return list(ANALYSIS_TABS)
        return list(OVERVIEW_ANALYSES) if "overview" in self.tabs else []

    def get_tab_models(self, tab: str) -> list[str]:
        """Return the names of the models that visitors may use on `tab`, the default first.

        A missing model is omitted. If all are missing, the tab has only its built-in default.
        """
        if not (names := self.models.get(tab)):
            return self._built_ins_by_tab[tab]
        available_names = [name for name in names if not is_model_missing(name)]
        return available_names or [ANALYSIS_TABS[tab].default_model]

    @property
    def public_models(self) -> list[str]:
        """The models that visitors may use, including the targets of language routers."""
        names = [name for tab in self.analysis_tabs for name in self.get_tab_models(tab)]
        targets = [target for name in names for target in LANGUAGE_ROUTES.get(name, {}).values()]
        return _remove_duplicates(names + targets)

    def describe_missing_models(self) -> list[Message]:
        """Return a message for each missing model in `models`. No request is made."""
        return [
            Message("workspace.settings_model_missing", path=self.path, model=name)
            for names in self.models.values()
            for name in names
            if is_model_missing(name)
        ]

    def describe_unavailable_model(self, name: str, error: UserError) -> Message:
        """Return the message for the model `name` in `models`, which raised `error` on loading."""
        return Message(
            "workspace.settings_model_unavailable", path=self.path, model=name, reason=error
        )

    def check_models_exist(self) -> None:
        """Raise `UserError` if a model of a visible tab is neither local nor on the Hub."""
        for tab in self.analysis_tabs:
            for name in filter(is_model_missing, self.models.get(tab, [])):
                try:
                    load_artifact(name)  # a Hub id without an owner is missing until it is cached
                except UserError as error:
                    message = self.describe_unavailable_model(name, error)
                    raise UserError(message.code, **message.parameters) from error

    @cached_property
    def _built_ins_by_tab(self) -> dict[str, list[str]]:
        cards = read_cards(list_built_in_models())
        return {
            tab: _remove_duplicates([default, *(card.name for card in cards if card.task in tasks)])
            for tab, (default, tasks) in ANALYSIS_TABS.items()
        }


def load_settings(path: Path | None = None) -> AppSettings:
    """Read the settings from `path`, or `$SEQDEMO_SETTINGS`, or `seqdemo.toml` if that exists.

    Raises:
        UserError: The file cannot be read, or has an invalid key or value.
    """
    explicit_path = path or os.environ.get("SEQDEMO_SETTINGS")
    path = Path(explicit_path or SETTINGS_FILENAME)
    if not explicit_path and not path.exists():
        return AppSettings()
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        settings = TypeAdapter(AppSettings).validate_python(document, context=path.parent)
        return replace(settings, path=path.resolve())
    except ValidationError as error:
        reason = _describe_validation_error(error)
        raise UserError("workspace.invalid_settings", path=path, reason=reason) from error
    except (OSError, ValueError) as error:
        raise UserError("workspace.unreadable_settings", path=path, detail=str(error)) from error


def _describe_validation_error(error: ValidationError) -> Message:
    """Return the message for the first invalid key or value."""
    details = error.errors()[0]
    location = details["loc"]
    key = ".".join(name for name in location if isinstance(name, str))
    value = repr(details["input"])
    match details["type"]:
        case "value_error":  # raised by a validator above, with a Message
            return details["ctx"]["error"].args[0]
        case "unexpected_keyword_argument" | "is_instance_of":  # the latter is the key "path"
            return _describe_unknown_name(key, list(AppSettings().to_dict()))
        case _ if location[0] == "examples" and len(location) == 2:
            return Message("workspace.expected_examples", key=key, value=value)
        case "string_type":
            return Message("workspace.expected_string", key=key, value=value)
        case "bool_type":
            return Message("workspace.expected_boolean", key=key, value=value)
        case "dict_type":
            return Message("workspace.expected_table", key=key, value=value)
        case _:
            return Message("workspace.expected_strings", key=key, value=value)
