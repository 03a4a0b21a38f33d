"""`seqdemo train`: train a model on a labeled file."""

import logging
from argparse import Namespace

from seqdemo.cli.foreground_run import acquire_run_lock, execute_in_foreground
from seqdemo.cli.input_files import read_training_dataset
from seqdemo.cli.options import parse_label_mapping
from seqdemo.data.splits import count_shared_inputs
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import Message, UserError
from seqdemo.i18n import get_translator
from seqdemo.models.card import ENCODERLESS_ARCHITECTURES
from seqdemo.models.engines import distributed
from seqdemo.training.base_model import get_base_for_task
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans, queue, worker
from seqdemo.training.jobs.estimate import describe_estimate
from seqdemo.training.jobs.job_spec import AUTOMATIC_BASE, TrainingPlan

log = logging.getLogger("seqdemo")

# The options that set the `TrainingConfig` field of the same name.
_CONFIG_OPTIONS = "arch mode epochs learning_rate batch_size patience max_minutes seed".split()


def run_command(arguments: Namespace) -> None:
    """Submit a run to the queue shared with the page, and execute it in this process."""
    if not distributed.is_main_process():
        worker.run_secondary_rank()
        return
    queue.check_name_available(arguments.name)
    # The plan is not bound to a name, which frees its records: the run reads its own copy.
    run, lock = queue.submit_run(_create_plan(arguments), acquire_run_lock)
    execute_in_foreground(run, lock)


def _create_plan(arguments: Namespace) -> TrainingPlan:
    """Read the datasets, and return their plan after logging its summary."""
    task = arguments.task
    values = {name: getattr(arguments, name) for name in _CONFIG_OPTIONS}
    config = TrainingConfig(**{name: value for name, value in values.items() if value is not None})
    if arguments.base and config.arch in ENCODERLESS_ARCHITECTURES:
        raise UserError("cli.base_not_applicable", architecture=config.arch)
    mapping = parse_label_mapping(arguments)
    dataset = read_training_dataset(arguments.file, arguments, task, mapping)
    records = dataset.records
    test_records = []
    if arguments.eval:
        test_records = read_training_dataset(arguments.eval, arguments, task, mapping).records
    base = arguments.base or plans.select_default_base(task, records)
    if base == AUTOMATIC_BASE and arguments.mode:  # even the default mode asks for fine-tuning
        base = TASK_SPECS[task].default_base
    train_records, validation_records = plans.split_records(records)
    plan = plans.plan_fine_tuning(
        arguments.name,
        task,
        base,
        train_records,
        validation_records,
        test_records,
        config,
        keep_base_labels=bool(arguments.base) and not arguments.drop_types,
        mapping=dataset.remaining_mapping,
    )
    if dataset.remaining_mapping and not get_base_for_task(plan.base, task):
        log.warning("%s", Message("jobs.mapping_ignored"))
    _log_plan(plan, overlap_count=count_shared_inputs(test_records, records))
    return plan


def _log_plan(plan: TrainingPlan, overlap_count: int) -> None:
    translator = get_translator("en")
    job = plan.job
    is_automatic = job.base == AUTOMATIC_BASE
    notes = []
    if not is_automatic:
        held_out_count = len(plan.validation_records)
        notes.append(translator("row_split", rows=len(plan.train_records), held=held_out_count))
    if overlap_count:
        notes.append(translator("test_overlap", count=overlap_count))
    if job.aliases:
        renames = [f"{label} → {target}" for label, target in job.aliases.items()]
        notes.append(Message("cli.label_mapping", renames=renames))
    if job.kept_labels and TASK_SPECS[job.task].has_entities:
        notes.append(translator("kept_types", types=", ".join(job.kept_labels)))
    if job.base and not is_automatic:
        notes.append(Message("cli.base_model", base=job.base))
    notes.append(describe_estimate(plan, translator))
    for note in notes:
        log.info("%s", note)
