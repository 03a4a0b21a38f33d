"""Train SetFit on the first draw of parakqc: python -m benchmarks.setfit_baseline DATA

Run it in an environment that also has `setfit`. It uses the sentence encoder of typed labels, and
SetFit's default settings: one epoch over the oversampled pairs, in batches of 16.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from benchmarks.corpora import read_records
from benchmarks.few_shot import draw_rows
from seqdemo.inference.loading import load_few_shot_encoders


def benchmark_setfit(data_directory: Path) -> None:
    """Print the CPU time from the process's start to the end of training, and the accuracy."""
    rows = draw_rows(data_directory, "parakqc", seed=0)
    config = load_few_shot_encoders().sentences.component.config
    model = SetFitModel.from_pretrained(config.encoder, revision=config.revision)
    dataset = Dataset.from_list([{"text": row.text, "label": row.label} for row in rows])
    with tempfile.TemporaryDirectory() as directory:
        arguments = TrainingArguments(directory, save_strategy="no", report_to="none")
        Trainer(model=model, args=arguments, train_dataset=dataset).train()
    print(f"SetFit, {len(rows)} rows: {time.process_time():.1f} s of CPU time", flush=True)
    gold = read_records(data_directory / "parakqc/eval.csv.gz", "classify")
    labels = model.predict([row.text for row in gold])
    accuracy = fmean(row.label == label for row, label in zip(gold, labels, strict=True))
    print(f"accuracy {100 * accuracy:.1f}")


if __name__ == "__main__":
    benchmark_setfit(Path(sys.argv[1]))
