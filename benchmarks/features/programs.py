"""The features through Python, HTTP and the command line."""

import subprocess

import pandas as pd

import seqdemo
from benchmarks.features.inputs import MODEL_NAME, Sample
from benchmarks.features.measurement import Stopwatch
from benchmarks.features.training_runs import discard_runs, wait_for_training_step
from benchmarks.harness import post_prediction
from benchmarks.timing import CLI_COMMAND, run_cli


def time_python(sample: Sample, stopwatch: Stopwatch) -> None:
    """Time the Python API, with the model loaded."""
    model = seqdemo.load(MODEL_NAME)
    model("Stocks rise")
    with stopwatch.measure("files"):
        results = model(pd.read_csv(sample.table_path)["text"])
    with stopwatch.measure("export of results"):
        results.to_pandas().to_excel(sample.table_path.with_name("python.xlsx"))
    with stopwatch.measure("explanation"):
        model.explain(sample.sentence)


def time_http(port: int, sample: Sample, stopwatch: Stopwatch) -> None:
    """Time `POST /v1/predict`, with the model loaded."""
    post_prediction(port, MODEL_NAME, ["Stocks rise"])
    with stopwatch.measure("files"):
        post_prediction(port, MODEL_NAME, sample.texts)


def time_cli(sample: Sample, stopwatch: Stopwatch) -> None:
    """Time each command, including its start-up."""
    table_path = sample.table_path
    documents_path = sample.documents_path
    csv_path = table_path.with_name("results.csv")
    workbook_path = table_path.with_name("results.xlsx")
    commands: dict[str, list[object]] = {
        "files": ["predict", MODEL_NAME, "--input", table_path, "--output", csv_path],
        "evaluation": ["evaluate", MODEL_NAME, table_path],
        "explanation": ["predict", MODEL_NAME, sample.sentence, "--why"],
        "mentions": ["mentions", documents_path, "--output", workbook_path],
        "masking": ["mask", "--input", documents_path, "--output", csv_path],
    }
    for feature, arguments in commands.items():
        with stopwatch.measure(feature):
            run_cli(*arguments)
    if "export of a model" not in stopwatch.durations:  # it has no input
        with stopwatch.measure("export of a model"):
            run_cli("export", MODEL_NAME, table_path.with_name("exported"))
    arguments = ["train", "classify", table_path, "--name", "benchmark", "--base", MODEL_NAME]
    with subprocess.Popen(
        [*CLI_COMMAND, *map(str, arguments)], stderr=subprocess.DEVNULL
    ) as process:
        try:
            with stopwatch.measure("first training step"):
                wait_for_training_step(lambda: process.poll() is None)
        finally:
            discard_runs()
