"""Korean and English text analysis: entities, parts of speech, similarity and headlines."""

from typing import TYPE_CHECKING

from seqdemo.errors import UserError

if TYPE_CHECKING:
    from seqdemo.inference.model import Model
    from seqdemo.tasks.few_shot.typed_labels import LabelsArgument

__all__ = ["UserError", "load"]


def load(name: str, labels: "LabelsArgument | None" = None) -> "Model":
    """Return a callable model. Its encoder is downloaded on first use.

    Args:
        name: A built-in model, a model that you trained, a directory, or a Hub id.
        labels: With `headlines`, your own labels, or a mapping from each to its example texts.

    Raises:
        UserError: `name` is unknown, or `labels` is invalid.
    """
    from seqdemo.inference.loading import load_model  # deferred, so that `--help` loads no numpy

    return load_model(name, labels)
