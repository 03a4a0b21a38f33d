"""The analyses that the Files tab offers, and the settings of one run."""

from dataclasses import dataclass, field

from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.result_types import ListOperation
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.workspace.settings import ANALYSIS_TABS


@dataclass(frozen=True)
class AnalysisSpec:
    """One analysis that runs a model on every row.

    Attributes:
        name: Its form field, the suffix of its interface string and its prefix in an export.
        task: The task of its default model.
        list_operation: What it computes instead of the model's task, if anything.
    """

    name: str
    task: str
    list_operation: ListOperation | None = None

    @property
    def tab(self) -> str:
        """The analysis tab whose models it offers."""
        return TASK_SPECS[self.task].tab

    @property
    def tasks(self) -> tuple[str, ...]:
        """The tasks of the models that it accepts."""
        return ANALYSIS_TABS[self.tab].tasks


ENTITIES = AnalysisSpec("entities", "ner")
TOPICS = AnalysisSpec("topics", "classify")
PAIRS = AnalysisSpec("pairs", "similarity")
RANKING = AnalysisSpec("ranking", "similarity", ListOperation.RANK)
DUPLICATES = AnalysisSpec("duplicates", "similarity", ListOperation.DUPLICATES)
ANALYSIS_SPECS = (ENTITIES, AnalysisSpec("pos", "pos"), TOPICS, PAIRS, RANKING, DUPLICATES)


@dataclass(frozen=True)
class AnalysisSelection:
    """The contents of the analysis form. The options of an unselected analysis are empty.

    Attributes:
        models: By selected analysis, a model's reference, Hub id or directory.
        typed_topics: The comma-separated topics that replace the model of `TOPICS`.
        topic_examples: Lines of a topic, a colon and an example text.
        query: The query of `RANKING`.
        counts_mentions: Whether to build the mention table from the results of `ENTITIES`.
        mask_types: The types of personal data to mask, or None if masking is not selected.
    """

    models: dict[AnalysisSpec, str] = field(default_factory=dict)
    typed_topics: str = ""
    topic_examples: str = ""
    query: str = ""
    counts_mentions: bool = False
    mask_types: tuple[str, ...] | None = None

    @property
    def read_task(self) -> str:
        """The task to read the files for. All analyses of single texts share one reading."""
        return PAIRS.task if PAIRS in self.models else ENTITIES.task


@dataclass(frozen=True)
class AnalysisSettings:
    """The values of all controls that determine the results."""

    selection: AnalysisSelection
    read_options: ReadOptions

    def list_changes(self, other: "AnalysisSettings") -> list[str]:
        """Return the locale key of each setting that differs in `other`."""
        old = self.selection
        new = other.selection
        common_specs = old.models.keys() & new.models.keys()
        differences = {
            "changed_analyses": old.models.keys() != new.models.keys()
            or old.counts_mentions != new.counts_mentions
            or (old.mask_types is None) != (new.mask_types is None),
            "changed_model": any(old.models[spec] != new.models[spec] for spec in common_specs)
            or (
                TOPICS in common_specs
                and (old.typed_topics, old.topic_examples) != (new.typed_topics, new.topic_examples)
            ),
            "changed_columns": old.read_task == new.read_task
            and self.read_options != other.read_options,
            "changed_query": RANKING in common_specs and old.query != new.query,
        }
        return [key for key, differs in differences.items() if differs]
