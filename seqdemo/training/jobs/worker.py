"""Execution of a run. Its final state is recorded whether it finishes, stops or fails."""

import ctypes
import os
import platform
import shutil
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from seqdemo.data.labels import get_record_labels
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import Message
from seqdemo.evaluation.comparison import TrainingComparison
from seqdemo.file_io import write_directory_atomically
from seqdemo.models.card import ModelArtifact
from seqdemo.models.engines import distributed
from seqdemo.models.engines.cache import fetch_encoder
from seqdemo.models.home_lock import lock_home_directory
from seqdemo.models.serialization import write_artifact, write_card
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.training.base_model import get_base_component
from seqdemo.training.callbacks import TrainerState, TrainingCallback
from seqdemo.training.jobs import queue
from seqdemo.training.jobs.automatic import get_fine_tuning_plan, train_automatically
from seqdemo.training.jobs.failures import describe_exception
from seqdemo.training.jobs.job_spec import AUTOMATIC_BASE, TrainingPlan
from seqdemo.training.jobs.runs import Run
from seqdemo.training.jobs.scoring import compare_with_base, predict_records, predict_with_base
from seqdemo.training.pattern_transfer import inherit_patterns

_QUEUE_POLL_SECONDS = 0.5
_PROGRESS_INTERVAL_SECONDS = 0.5
_MIN_STEPS_FOR_ESTIMATE = 4

_TRAINING_NICENESS = 19

# Parameters of glibc's `mallopt`, from malloc.h, and their values.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_TRIM_THRESHOLD_BYTES = 2**29
_MMAP_THRESHOLD_BYTES = 2**25

_TAG_SAMPLE_RECORDS = 100
_MAX_KEPT_TAG_FREQUENCY = 0.005


class _StoppedBeforeTrainingError(Exception):
    """A stop was requested before the first training step, so there is no model to save."""


class _RunCallback(TrainingCallback):
    """Connects training to a run's directory: progress, checkpoints and the stop flag."""

    def __init__(self, run: Run, components: list[str], report_progress: ProgressCallback) -> None:
        self.finished_components: set[str] = set()
        self._run = run
        self._components = components
        self._report_progress = report_progress
        self._progress = run.read_progress()
        self._last_write_time = 0.0
        self._has_stepped = False

    def on_progress(self, stage: str, fraction: float) -> None:
        # Ranks must stop together, which only the training loop can arrange.
        can_abort = not self._has_stepped and distributed.get_world_size() == 1
        if stage in ("prepare", "train") and can_abort and self.should_stop():
            raise _StoppedBeforeTrainingError
        is_write_due = (
            stage != self._progress.stage
            or time.monotonic() - self._last_write_time > _PROGRESS_INTERVAL_SECONDS
        )
        self._progress.stage = stage
        self._progress.fraction = fraction
        self._report_progress(stage, fraction)
        if is_write_due and distributed.is_main_process():
            self._run.write_progress(self._progress)
            self._last_write_time = time.monotonic()

    def on_step(self, component_name: str, state: TrainerState) -> None:
        self._has_stepped = True
        if state.is_finished:
            self.finished_components.add(component_name)
        components_done = self._components.index(component_name) + state.fraction_done
        seconds_per_component = state.elapsed_seconds / state.fraction_done
        seconds_left = seconds_per_component * (len(self._components) - components_done)
        has_estimate = state.step_count >= _MIN_STEPS_FOR_ESTIMATE
        self._progress.seconds_left = seconds_left if has_estimate else None
        self._progress.curves[component_name] = {"losses": state.losses, "scores": state.scores}
        self.on_progress("train", components_done / len(self._components))

    def should_stop(self) -> bool:
        return self._run.stop_flag_path.exists()

    def get_checkpoint_path(self, component_name: str) -> Path:
        return self._run.work_directory / f"{component_name}.safetensors"


def execute_run(run: Run, report_progress: ProgressCallback = ignore_progress) -> None:
    """Wait for the earlier runs, train and save the model, and record the final status.

    The caller must hold the run's lock. A failure is recorded in the status, not raised.
    """
    status = run.read_status()
    failure_reason = ""
    try:
        callback = _RunCallback(run, status.job.components, report_progress)
        while not queue.is_next_in_queue(run) and not callback.should_stop():
            callback.on_progress("queued", 0)
            time.sleep(_QUEUE_POLL_SECONDS)
        run.write_status(replace(status, state="running"))
        callback.on_progress("prepare", 0)
        distributed.broadcast(run)
        _train_and_save(run, callback)
        is_finished = callback.finished_components == set(status.job.components)
        state = "finished" if is_finished else "stopped"
    except _StoppedBeforeTrainingError:
        state = "stopped"
    except KeyboardInterrupt:
        failure_reason = Message("jobs.keyboard_interrupt")
        run.write_status(replace(status, state="interrupted", failure_reason=failure_reason))
        raise
    except Exception as error:
        state = "failed"
        failure_reason = describe_exception(error)
    with lock_home_directory():  # no reader may see a finished run that still has its records
        run.write_status(replace(status, state=state, failure_reason=failure_reason))
        if state == "finished":
            shutil.rmtree(run.work_directory, ignore_errors=True)


def run_secondary_rank() -> None:
    """Join the training of the run that rank 0 broadcasts, under `accelerate launch`."""
    run: Run = distributed.broadcast(Run(Path()))
    plan = run.read_plan()
    _lower_process_priority()  # as rank 0 does, since every step waits for all ranks
    shared_plan = get_fine_tuning_plan(plan) if plan.job.base == AUTOMATIC_BASE else plan
    if shared_plan:
        _train_model(shared_plan, _RunCallback(run, plan.job.components, ignore_progress))


def _train_and_save(run: Run, callback: _RunCallback) -> None:
    plan = run.read_plan()
    job = plan.job
    _lower_process_priority()
    if job.base == AUTOMATIC_BASE:
        artifact, result = train_automatically(plan, callback, _train_model)
        base_name = artifact.card.base_model
    else:
        artifact, result = _train_from_base(plan, callback)
        base_name = Path(job.base).name if Path(job.base).is_absolute() else job.base
    card = replace(
        artifact.card,
        aliases=artifact.card.aliases | job.aliases,
        scores={
            f"{result.data_split} before": result.before.scores,
            result.data_split: result.after.scores,
        },
        base_model=base_name,
        run_id=run.id,
        id=job.model_id,
    )
    run.write_result(result)
    _save_model(run, replace(artifact, card=card))


def _train_from_base(
    plan: TrainingPlan, callback: TrainingCallback
) -> tuple[ModelArtifact, TrainingComparison]:
    job = plan.job
    if plan.base:
        for component_name in job.components:  # fetched here to report the download's progress
            base_component = get_base_component(plan.base, job.task, component_name)
            fetch_encoder(base_component.config, callback.on_progress)
    with ThreadPoolExecutor(1) as executor:  # uses the core that is idle while torch is imported
        base_predictions = executor.submit(predict_with_base, plan)
        artifact = _train_model(plan, callback)
    callback.on_progress("finish", 1)
    return artifact, compare_with_base(plan, artifact, base_predictions.result())


def _train_model(plan: TrainingPlan, callback: TrainingCallback) -> ModelArtifact:
    # The imports are deferred, so that a queued run loads neither scikit-learn nor torch.
    job = plan.job
    if job.config.arch == "linear":
        from seqdemo.training import linear

        return linear.train_linear_model(
            job.name, job.task, plan.train_records, plan.validation_records, callback
        )
    configure_torch_process()
    from seqdemo.training import trainer

    trained = trainer.train_model(
        job.name,
        job.task,
        plan.train_records,
        plan.validation_records,
        plan.base,
        job.config,
        callback,
        _select_kept_labels(plan),
    )
    if isinstance(plan.base, ModelArtifact):
        return inherit_patterns(trained, plan.base.card, job.kept_labels or [], corrections=[])
    return trained


def configure_torch_process() -> None:
    """Tune OpenMP and the allocator for training. Call it before torch is imported."""
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")  # limits the busy-waiting of OpenMP threads
    _retain_freed_memory()


def _select_kept_labels(plan: TrainingPlan) -> list[str] | None:
    """Return the job's kept labels, without the word tags that the dataset replaces.

    Every word has a tag. A tag that the base model often predicts, but that the dataset never
    uses, has therefore been replaced by another.
    """
    kept_labels = plan.job.kept_labels
    has_word_tags = TASK_SPECS[plan.job.task].has_word_tags
    if not has_word_tags or not kept_labels or not isinstance(plan.base, ModelArtifact):
        return kept_labels
    predictions = predict_records(plan.base, plan.train_records[:_TAG_SAMPLE_RECORDS])
    counts = Counter(label for record in predictions for label in get_record_labels(record))
    count_limit = _MAX_KEPT_TAG_FREQUENCY * counts.total() + 1
    return [label for label in kept_labels if counts[label] < count_limit]


def _save_model(run: Run, artifact: ModelArtifact) -> None:
    """Save `artifact`. It replaces the model that `run` saved before, under its current name."""
    staging_directory = run.work_directory / "model"
    shutil.rmtree(staging_directory, ignore_errors=True)
    write_artifact(artifact, staging_directory)  # too slow to run under the lock
    with lock_home_directory():
        job = run.read_status().job
        directory = queue.check_name_available(job.name, job.model_id)
        write_card(replace(artifact.card, name=job.name), staging_directory)
        directory.parent.mkdir(exist_ok=True)
        with write_directory_atomically(directory, overwrite=True) as new_directory:
            for path in staging_directory.iterdir():
                shutil.move(path, new_directory)


def _lower_process_priority() -> None:
    """Give predictions priority over this thread, and over the threads that it starts later."""
    with suppress(OSError, psutil.Error):
        if sys.platform == "win32":
            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            os.nice(_TRAINING_NICENESS)
        if sys.platform == "linux":
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _retain_freed_memory() -> None:
    """Stop glibc from returning each step's tensors to the OS, which costs 10% of the time."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _MMAP_THRESHOLD_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, _TRIM_THRESHOLD_BYTES)
