"""Shared fixtures: an isolated home directory, tiny encoders and models, and a mock Hub."""

import string

import pytest
import torch
import transformers
from huggingface_hub import constants
from hypothesis import settings
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from seqdemo.models.serialization import write_artifact
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import worker
from seqdemo.training.trainer import train_model
from tests.hub import serve_mock_hub
from tests.samples import HANGUL, SAMPLE_RECORDS

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

TINY_CONFIG = {
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 128,
}
DEBERTA_V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "pos_att_type": ["p2c", "c2p"],
    "norm_rel_ebd": "layer_norm",
    "position_buckets": 256,
    "pooler_hidden_size": TINY_CONFIG["hidden_size"],
}


FAMILY_CONFIGS = {
    "Deberta": DEBERTA_V3,
    "Electra": {"embedding_size": 32},  # narrower than the states, as in KoELECTRA-Small
    "DistilBert": {"hidden_dim": TINY_CONFIG["intermediate_size"]},
    "ModernBert": {"cls_token_id": 0, "bos_token_id": 0, "sep_token_id": 2, "eos_token_id": 2},
}


@pytest.fixture(autouse=True, scope="session")
def assets_cache(tmp_path_factory):
    """A cache of graphs and checksums beside the temporary directories, which all runs share."""
    directory = str(tmp_path_factory.getbasetemp().parent / "seqdemo-assets")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("HF_ASSETS_CACHE", directory)
        monkeypatch.setattr(constants, "HF_ASSETS_CACHE", directory)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A temporary SEQDEMO_HOME. Runs in this process must not lower pytest's own priority."""
    monkeypatch.setattr(worker, "_lower_process_priority", lambda *args, **kwargs: None)
    monkeypatch.setenv("SEQDEMO_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def save_tiny_model(tmp_path_factory):
    """A function that saves a random transformers model and a character-level tokenizer."""

    def save_model(
        class_name,
        labels=(),
        alphabet=string.ascii_letters + string.digits + ".," + HANGUL,
        **config_overrides,
    ):
        directory = tmp_path_factory.mktemp("tiny")
        vocabulary = [
            "[CLS]",
            "[PAD]",
            "[SEP]",
            "[UNK]",
            *alphabet,
            *(f"##{character}" for character in alphabet),
        ]
        tokenizer = Tokenizer(
            models.WordPiece(
                {token: index for index, token in enumerate(vocabulary)}, unk_token="[UNK]"
            )
        )
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        segment_suffix = ":1" if class_name.startswith("Bert") else ""
        tokenizer.post_processor = processors.TemplateProcessing(
            "[CLS] $A [SEP]",
            f"[CLS] $A [SEP] $B{segment_suffix} [SEP]{segment_suffix}",
            [("[CLS]", 0), ("[SEP]", 2)],
        )
        tokenizer.save(str(directory / "tokenizer.json"))
        model = getattr(transformers, class_name)
        label_config = {"id2label": dict(enumerate(labels))} if labels else {}
        for prefix, family_config in FAMILY_CONFIGS.items():
            config_overrides |= family_config if class_name.startswith(prefix) else {}
        config = model.config_class(
            vocab_size=len(vocabulary),
            pad_token_id=1,
            initializer_range=0.1,
            **TINY_CONFIG,
            **label_config,
            **config_overrides,
        )
        torch.manual_seed(0)
        model(config).save_pretrained(directory)
        return str(directory)

    return save_model


@pytest.fixture(scope="session")
def encoder(save_tiny_model):
    return save_tiny_model("BertModel")


@pytest.fixture(scope="session")
def tiny_models(encoder, tmp_path_factory):
    """The directory of a trained model, by task."""
    training_config = TrainingConfig(
        epochs=25,
        learning_rate=3e-3,
        head_learning_rate=5e-3,
        batch_tokens=256,
        noise=0,
        patience=25,
    )
    directories = {}
    for task, records in SAMPLE_RECORDS.items():
        directories[task] = tmp_path_factory.mktemp("models") / task
        write_artifact(
            train_model(task, task, records, records, encoder, training_config), directories[task]
        )
    return {task: str(directory) for task, directory in directories.items()}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A mock Hub and an empty cache, for this process and its subprocesses."""
    with serve_mock_hub() as mock:
        monkeypatch.setenv("HF_ENDPOINT", mock.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "hub" / "assets"))
        monkeypatch.setenv("HF_HUB_DISABLE_XET", "1")
        monkeypatch.setattr(constants, "ENDPOINT", mock.url)
        url_template = mock.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url_template)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub" / "hub"))
        monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "hub" / "assets"))
        # transformers keeps its first client, which would retry against the stopped mock.
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)
        yield mock
