"""The description of a training job, and the plan that adds its base model and data."""

from dataclasses import dataclass, field

from seqdemo.data.records import Record
from seqdemo.data.stored_json import configure_stored_keys
from seqdemo.models.model_ids import format_reference
from seqdemo.training.base_model import BaseModelSource
from seqdemo.training.config import TrainingConfig

# The base of a classifier whose method is selected during its run. No model can have this name.
AUTOMATIC_BASE = "(automatic)"


@dataclass(frozen=True)
class JobSpec:
    """The parameters of a training job, as stored in `run.json`.

    Attributes:
        name: The new model's name. A run's status has the current one, also after a rename.
        task: A key of `TASK_SPECS`.
        base: The base model's or encoder's name, `AUTOMATIC_BASE`, or "" if there is no encoder.
        components: The names of the components to train, in order.
        is_teaching: Whether the job taught corrections. Only runs of earlier versions have it.
        config: The hyperparameters.
        kept_labels: The base model's labels to keep besides the dataset's. None drops them.
        aliases: The base model's label for each dataset label that was renamed.
        model_id: The new model's id. Run formats 1 and 2 have none, and derive it on reading.
    """

    __pydantic_config__ = configure_stored_keys(
        components="parts", is_teaching="teaches", config="options", kept_labels="kept"
    )

    name: str
    task: str
    base: str
    components: list[str]
    is_teaching: bool = False
    config: TrainingConfig = field(default_factory=TrainingConfig)
    kept_labels: list[str] | None = None
    aliases: dict[str, str] = field(default_factory=dict)
    model_id: str = ""

    @property
    def model_reference(self) -> str:
        """The reference of the new model. It resolves once the run has saved the model."""
        return format_reference(self.model_id)


@dataclass(frozen=True)
class TrainingPlan:
    """A validated job with its loaded base model and its data splits."""

    job: JobSpec
    base: BaseModelSource
    train_records: list[Record]
    validation_records: list[Record] = field(default_factory=list)
    test_records: list[Record] = field(default_factory=list)
