"""The task registry. Code outside it branches on a task's properties, never on its name."""

from dataclasses import dataclass
from enum import Enum, auto


class OutputType(Enum):
    """What a task annotates. It determines the record type, readers, exports and editors."""

    ENTITY_SPANS = auto()  # a TaggedText with spans over some of the text
    WORD_TAGS = auto()  # a TaggedText with one span per word, and sentence boundaries
    SENTENCE_LABELS = auto()  # a TaggedText with one span per sentence
    TEXT_LABEL = auto()  # a ClassifiedText
    PAIR_RELATION = auto()  # a SentencePair


@dataclass(frozen=True)
class TaskSpec:
    """The properties of one task.

    Attributes:
        name: The task's name in model cards and on the command line.
        output_type: What it annotates.
        label_table: The locale table with the display names of its labels.
        tab: The analysis tab that offers its models.
        architectures: The architectures that can be trained for it.
        default_base: The model or encoder that training starts from by default.
        bases_by_language: Built-in models that replace `default_base` for a monolingual dataset.
        components: The names that a model's components may have.
        rehearsal_filename: The unlabeled text for rehearsal, in `assets/rehearsal/LANGUAGE`.
    """

    name: str
    output_type: OutputType
    label_table: str
    tab: str
    architectures: tuple[str, ...]
    default_base: str
    bases_by_language: tuple[tuple[str, str], ...] = ()
    components: tuple[str, ...] = ("main",)
    rehearsal_filename: str = "sentences.txt"

    @property
    def has_entities(self) -> bool:
        return self.output_type is OutputType.ENTITY_SPANS

    @property
    def has_word_tags(self) -> bool:
        return self.output_type is OutputType.WORD_TAGS

    @property
    def has_sentence_labels(self) -> bool:
        return self.output_type is OutputType.SENTENCE_LABELS

    @property
    def has_text_label(self) -> bool:
        return self.output_type is OutputType.TEXT_LABEL

    @property
    def takes_pairs(self) -> bool:
        return self.output_type is OutputType.PAIR_RELATION

    @property
    def is_token_level(self) -> bool:
        """Whether the task tags tokens, and so has a CoNLL representation."""
        return self.has_entities or self.has_word_tags

    @property
    def has_spans(self) -> bool:
        """Whether the task's records are `TaggedText`."""
        return self.is_token_level or self.has_sentence_labels


XLM_R = "FacebookAI/xlm-roberta-base"
MINI_LM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

TASK_SPECS = {
    spec.name: spec
    for spec in (
        TaskSpec(
            name="ner",
            output_type=OutputType.ENTITY_SPANS,
            label_table="entities",
            tab="entities",
            architectures=("transformer", "linear"),
            default_base=XLM_R,
            bases_by_language=(("ko", "ner-ko"), ("en", "ner-en")),
        ),
        TaskSpec(
            name="pos",
            output_type=OutputType.WORD_TAGS,
            label_table="upos",
            tab="pos",
            architectures=("transformer", "linear"),
            default_base=XLM_R,
            bases_by_language=(("ko", "pos-ko"), ("en", "pos-en")),
        ),
        TaskSpec(
            name="similarity",
            output_type=OutputType.PAIR_RELATION,
            label_table="entailment",
            tab="similarity",
            architectures=("transformer", "bilstm-head"),
            default_base="similarity",
            components=("score", "entailment", "entailment-en"),
            rehearsal_filename="pairs.tsv",
        ),
        TaskSpec(
            name="classify",
            output_type=OutputType.TEXT_LABEL,
            label_table="topics",
            tab="headlines",
            architectures=("transformer", "char-cnn", "linear"),
            default_base=MINI_LM,
            rehearsal_filename="headlines.txt",
        ),
        TaskSpec(
            name="sections",
            output_type=OutputType.SENTENCE_LABELS,
            label_table="entities",
            tab="entities",
            architectures=("transformer",),
            default_base=MINI_LM,
            bases_by_language=(("en", "sections-en"),),
        ),
    )
}
