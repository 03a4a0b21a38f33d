"""What the recipes share: encoder IDs, credits, dataset readers and the cache of stages."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import ClassifiedText, SentencePair, TaggedText
from seqdemo.models.card import ComponentConfig, ModelArtifact
from seqdemo.models.serialization import read_artifact, write_artifact
from seqdemo.tasks.registry import create_predictor

XLM_R_LARGE = "FacebookAI/xlm-roberta-large"  # has the same tokenizer as XLM-R base
ROBERTA = "FacebookAI/roberta-base"
ENGLISH_MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"
KLUE_CITATION = "KLUE v1.1 (Park et al. 2021), CC BY-SA 4.0"
CC_BY_SA = "CC BY-SA 4.0"
SHARE_ALIKE_LICENSE = (
    f"{CC_BY_SA}: commercial use is allowed, with credit; derived models keep this licence"
)
# The project's model-written and model-labeled training data.
WRITTEN_DIRECTORY = Path(__file__).parent / "written"
WRITTEN_ROWS_CREDIT = (
    "Model-written and model-labelled news, headlines, chat and customer messages, which mix real "
    "names with invented statements"
)


@dataclass(frozen=True)
class RecipeDirectories:
    """The input and output directories of a recipe.

    Attributes:
        data: The corpora.
        work: Teacher labels and trained models.
    """

    data: Path
    work: Path


class CardFields(TypedDict, total=False):
    """The `ModelCard` fields that recipes set."""

    components: dict[str, ComponentConfig]
    languages: list[str]
    aliases: dict[str, str]
    description: str
    license: str
    datasets: list[str]
    training: dict[str, Any]


def update_card(artifact: ModelArtifact, **fields: Unpack[CardFields]) -> ModelArtifact:
    """Return a copy of `artifact` with the given card fields replaced."""
    return replace(artifact, card=replace(artifact.card, **fields))


def run_cached_stage(
    directories: RecipeDirectories, name: str, train: Callable[[], ModelArtifact]
) -> ModelArtifact:
    """Return the model `name` in the work directory, calling `train` first if it is absent."""
    directory = directories.work / name
    if not directory.exists():
        write_artifact(train(), directory)
    return read_artifact(directory)


def read_tagged_texts(path: Path, task: str) -> list[TaggedText]:
    """Read a dataset of a task whose records have spans."""
    return read_labeled_dataset(path, ReadOptions(task)).records


def read_sentence_pairs(path: Path) -> list[SentencePair]:
    """Read a similarity or entailment dataset."""
    return read_labeled_dataset(path, ReadOptions("similarity")).records


def read_classified_texts(path: Path) -> list[ClassifiedText]:
    """Read a text classification dataset."""
    return read_labeled_dataset(path, ReadOptions("classify")).records


def predict_spans(tagger: ModelArtifact, texts: list[str]) -> list[TaggedText]:
    """Return the predictions of `tagger` for `texts`."""
    return cast(list[TaggedText], create_predictor(tagger).predict(texts))
