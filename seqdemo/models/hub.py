"""Model files from a directory, the Hugging Face cache or the Hub."""

import errno
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The rest of huggingface_hub, `errors` included, imports the HTTP client. It is imported on first
# use, so that a cached model starts without it.
from huggingface_hub import constants

from seqdemo.errors import Message, UserError
from seqdemo.progress import DownloadStage, ProgressCallback, ignore_progress

WEIGHTS_FILENAME = "model.safetensors"
MAX_TIMEOUT_SECONDS = 24 * 3600

_PROGRESS_INTERVAL_SECONDS = 0.3
_PAYMENT_REQUIRED = 402


def _clamp_timeouts() -> None:
    """Limit HF_HUB_ETAG_TIMEOUT and HF_HUB_DOWNLOAD_TIMEOUT to MAX_TIMEOUT_SECONDS.

    The HTTP client passes them to `select`, which raises OverflowError above 2**31 milliseconds.
    huggingface_hub reads these constants on each download, including those of transformers.
    """
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, MAX_TIMEOUT_SECONDS)


_clamp_timeouts()


class MissingFileError(UserError):
    """A model's repository or directory exists, but does not contain the requested file."""


class DownloadError(UserError):
    """A model's file is not cached and its download failed. `reason` names the cause."""

    def __init__(self, model: str, filename: str, reason: Message) -> None:
        super().__init__("models.download_failed", model=model, filename=filename, reason=reason)
        self.model = model
        self.reason = reason


@dataclass(frozen=True)
class ModelSource:
    """The location of a model's files.

    Attributes:
        name: A Hub id or a directory.
        revision: A Hub commit, branch or tag. None selects the default branch.
    """

    name: str
    revision: str | None = None

    def fetch_file(self, filename: str, progress: ProgressCallback = ignore_progress) -> Path:
        """Return the local path of `filename`, downloading it unless it is cached.

        Raises:
            MissingFileError: The model has no such file.
            DownloadError: The download failed.
            UserError: The model does not exist.
        """
        directory = Path(self.name)
        if not directory.is_dir():
            return self._find_cached_file(filename) or self._download_file(filename, progress)
        if not (directory / filename).is_file():
            raise MissingFileError("models.missing_file", model=directory, filename=filename)
        return directory / filename

    def load_file[T](
        self,
        filename: str,
        load: Callable[[Path], T],
        progress: ProgressCallback = ignore_progress,
    ) -> T:
        """Return `load(path)` for `filename`. A damaged copy in the cache is downloaded again.

        Args:
            filename: The file's path in the model.
            load: Raises ValueError if the file is damaged.
            progress: Receives the download's progress.

        Raises:
            UserError: The file is unavailable, as for `fetch_file`, or stays damaged.
        """
        path = self.fetch_file(filename, progress)
        with suppress(ValueError):
            return load(path)
        if not Path(self.name).is_dir():
            try:
                # At the cached commit, since the model's other files belong to it.
                source = ModelSource(self.name, get_commit_hash(path))
                path = source._download_file(filename, progress, force=True)
            except DownloadError as error:
                raise UserError(
                    "models.damaged_cached_file", path=path, reason=error.reason
                ) from error
            with suppress(ValueError):
                return load(path)
        raise UserError("models.damaged_model_file", model=self.name, filename=filename)

    def _find_cached_file(self, filename: str) -> Path | None:
        """Look in the Hub cache like `try_to_load_from_cache`, which imports the HTTP client.

        The cache holds `models--OWNER--NAME/snapshots/COMMIT/FILE`, and `refs/REVISION` files
        that contain a commit hash. `.no_exist/COMMIT/FILE` records that a commit has no such file.
        """
        if "--" in self.name:  # invalid, and "a--b" would match the directory of "a/b"
            return None
        repository = Path(constants.HF_HUB_CACHE, "--".join(["models", *self.name.split("/")]))
        revision = self.revision or constants.DEFAULT_REVISION
        ref_path = repository / "refs" / revision
        commit_hash = ref_path.read_text() if ref_path.is_file() else revision
        path = repository / "snapshots" / commit_hash / filename
        # A revision comes from a model card, so it must not be a path out of the cache.
        if not commit_hash.isalnum():
            return None
        if path.is_file():
            return path
        if (repository / ".no_exist" / commit_hash / filename).is_file():
            raise MissingFileError("models.missing_file", model=self.name, filename=filename)
        return None

    def _download_file(
        self, filename: str, progress: ProgressCallback, force: bool = False
    ) -> Path:
        from huggingface_hub import errors, hf_hub_download

        tqdm_class = _create_tqdm_class(progress)
        try:
            return Path(
                hf_hub_download(
                    self.name,
                    filename,
                    revision=self.revision,
                    force_download=force,
                    tqdm_class=tqdm_class,
                )
            )
        except errors.RemoteEntryNotFoundError as error:
            raise MissingFileError(
                "models.missing_file", model=self.name, filename=filename
            ) from error
        except errors.GatedRepoError as error:  # a subclass of RepositoryNotFoundError
            raise UserError("models.gated_model", model=self.name) from error
        except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
            raise UserError("models.unknown_hub_model", model=self.name) from error
        except Exception as error:  # the HTTP client's errors share no base class with the Hub's
            raise DownloadError(self.name, filename, describe_failure(error)) from error


def check_hub_reachable(repository_id: str) -> None:
    """Raise `DownloadError` after one request, whereas a download retries for over 20 seconds."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    try:
        url = hf_hub_url(repository_id, "config.json")
        get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except errors.HfHubHTTPError:
        return  # the Hub responded, and the download interprets the status
    except Exception as error:  # the HTTP client's errors share no base class with the Hub's
        raise DownloadError(repository_id, "config.json", describe_failure(error)) from error


def _get_status_code(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def describe_failure(error: BaseException) -> Message:
    """Name the cause of a failed request. Exception messages are omitted: they may hold tokens."""
    from huggingface_hub import errors

    chain = [error]
    while (cause := chain[-1].__cause__) is not None and cause not in chain:
        chain.append(cause)
    for cause in chain:
        if isinstance(cause, errors.OfflineModeIsEnabled):
            return Message("models.reason_offline")
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT):
            return Message("models.reason_disk_full", error_code=errno.errorcode[cause.errno])
        if status_code := _get_status_code(cause):
            return Message("models.reason_http_status", status_code=status_code)
        # By class name, because the HTTP client's package depends on the huggingface_hub version.
        if isinstance(cause, ConnectionError | TimeoutError) or any(
            base.__name__ == "TransportError" for base in type(cause).__mro__
        ):
            return Message("models.reason_connection", error_type=type(cause).__name__)
    if constants.HF_HUB_OFFLINE and isinstance(chain[-1], errors.LocalEntryNotFoundError):
        return Message("models.reason_offline")
    return Message("models.reason_exception", error_type=type(chain[-1]).__name__)


@contextmanager
def wrap_hub_errors(operation: Message) -> Iterator[None]:
    """Convert a failed Hub request into a `UserError`.

    The original exception is not chained, as its message may quote a request and its token.

    Args:
        operation: A noun phrase, such as "the upload of MODEL".
    """
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # the HTTP client's errors share no base class with the Hub's
        if _get_status_code(error) == _PAYMENT_REQUIRED:
            raise UserError("models.payment_required", operation=operation) from None
        raise UserError(
            "models.hub_operation_failed", operation=operation, reason=describe_failure(error)
        ) from None


def get_commit_hash(path: Path) -> str | None:
    """Return the commit of a file in the Hub cache, or None for any other `path`."""
    return path.parent.name if path.parent.parent.name == "snapshots" else None


def _create_tqdm_class(progress: ProgressCallback) -> type[Any]:
    """Return a tqdm subclass that calls `progress` in the caller's context.

    The Hub client may update two bars for one file, and from another thread.
    """
    from tqdm import tqdm

    context = copy_context()
    max_fraction = 0.0

    class DownloadProgressBar(tqdm):  # type: ignore[type-arg]
        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(
                total=total,
                initial=initial,
                file=io.StringIO(),
                mininterval=_PROGRESS_INTERVAL_SECONDS,
            )

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            nonlocal max_fraction
            max_fraction = max(max_fraction, self.n / self.total if self.total else 0)
            # A callback raises to cancel its caller's work. That must not discard a download that
            # the next call needs, and tqdm would never release the lock that it holds here.
            with suppress(Exception):
                context.copy().run(progress, DownloadStage(self.total or 0), max_fraction)

    return DownloadProgressBar
