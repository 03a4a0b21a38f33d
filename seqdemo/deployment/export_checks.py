"""The conditions that both export formats place on the model and the output directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqdemo.errors import UserError
from seqdemo.file_io import wrap_write_errors, write_directory_atomically
from seqdemo.models.card import ComponentConfig, ModelCard
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.cache import fetch_encoder
from seqdemo.models.tokenization import KoBertTokenizer, get_tokenizer_source, load_tokenizer
from seqdemo.progress import ProgressCallback


class UnsupportedExportError(UserError):
    """The model has no form in the requested export format."""


def fetch_exportable_encoder(
    card: ModelCard, config: ComponentConfig, progress: ProgressCallback
) -> Encoder:
    """Return the encoder of the component `config`, or raise `UnsupportedExportError`."""
    if card.architecture != "transformer":
        raise UnsupportedExportError(
            "export.unsupported_architecture", model=card.name, architecture=card.architecture
        )
    encoder = fetch_encoder(config, progress)
    if not encoder.is_bert_family or isinstance(
        load_tokenizer(get_tokenizer_source(config)), KoBertTokenizer
    ):
        raise UnsupportedExportError("export.unsupported_encoder", encoder=config.encoder)
    return encoder


@contextmanager
def create_output_directory(path: Path) -> Iterator[Path]:
    """Yield a temporary directory that becomes `path` on success.

    Raises:
        UserError: `path` exists, or cannot be written.
    """
    if path.exists():
        raise UserError("deployment.output_exists", path=path)
    with wrap_write_errors(path), write_directory_atomically(path) as directory:
        yield directory
