"""`seqdemo runs`: list the training runs and their states."""

from argparse import Namespace

from seqdemo.cli.formatting import strip_control_characters
from seqdemo.data.formats.json_records import format_json_line
from seqdemo.training.jobs.runs import list_runs


def run_command(arguments: Namespace) -> None:
    """Print one line per run, or a JSON array, most recently queued first."""
    rows = [
        {
            "id": run.id,
            "name": status.job.name,
            "task": status.job.task,
            "state": status.state,
            "cause": status.failure_reason,
        }
        for run, status in list_runs().items()
    ]
    if arguments.json:
        print(format_json_line(rows))
        return
    for row in rows:
        print(strip_control_characters("  ".join(row.values())))
