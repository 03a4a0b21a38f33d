"""Which Hub files a Space can download without a token."""

from dataclasses import dataclass, field

from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_url

from seqdemo.deployment.offline import list_encoder_components, list_hub_files
from seqdemo.models.card import ComponentConfig
from seqdemo.models.hub import DownloadError, ModelSource, describe_failure
from seqdemo.models.registry import list_built_in_models
from seqdemo.models.serialization import CARD_FILENAME


@dataclass
class HubAccess:
    """The Hub repositories that a Space needs.

    Attributes:
        public_files: The files that its builder can preload, by source.
        restricted_repositories: The private or gated ones, for which the app needs a token.
    """

    public_files: dict[ModelSource, list[str]] = field(default_factory=dict)
    restricted_repositories: list[str] = field(default_factory=list)


def check_hub_access(components: list[ComponentConfig], hub_models: list[str]) -> HubAccess:
    """Request each file of `components` and `hub_models` anonymously, as a Space would.

    The built-ins' encoders are known to be public.

    Raises:
        DownloadError: A request failed, so it is unknown whether the Space needs a token.
    """
    built_in_sources = list_hub_files(list_encoder_components(list_built_in_models()))
    files = {ModelSource(name): [CARD_FILENAME] for name in hub_models} | list_hub_files(components)
    access = HubAccess()
    for source, filenames in files.items():
        try:
            public_filenames = [
                filename
                for filename in filenames
                if source in built_in_sources or _is_downloadable(source, filename)
            ]
        except errors.RepositoryNotFoundError:  # also raised for a private or gated repository
            if source.name not in access.restricted_repositories:
                access.restricted_repositories.append(source.name)
            continue
        if public_filenames:
            access.public_files[source] = public_filenames
    return access


def _is_downloadable(source: ModelSource, filename: str) -> bool:
    try:
        url = hf_hub_url(source.name, filename, revision=source.revision)
        get_hf_file_metadata(url, token=False, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except errors.RepositoryNotFoundError:
        raise
    except errors.EntryNotFoundError:
        return False
    except Exception as error:  # the HTTP client's errors share no base class with the Hub's
        raise DownloadError(source.name, filename, describe_failure(error)) from error
    return True
