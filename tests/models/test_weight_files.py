"""Hub models whose weights are not in one model.safetensors file."""

from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file

import seqdemo
from tests.files import read_files

LABELS = ["a", "b"]


class CodeRunner:
    """Creates the file `path` when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.fixture
def directory(save_tiny_model, hub):
    return Path(save_tiny_model("BertForSequenceClassification", LABELS))


@pytest.mark.parametrize("layout", ["pickled", "sharded"])
def test_layouts_give_the_same_scores(directory, hub, layout):
    expected = seqdemo.load(str(directory))("Ann sings").scores
    files = {name: (directory / name).read_bytes() for name in ("config.json", "tokenizer.json")}
    output_directory = directory / layout
    output_directory.mkdir()
    if layout == "pickled":
        torch.save(
            load_file(directory / "model.safetensors"), output_directory / "pytorch_model.bin"
        )
    else:
        model = transformers.BertForSequenceClassification.from_pretrained(directory)
        model.save_pretrained(output_directory, max_shard_size="150KB")
        assert len(list(output_directory.glob("*.safetensors"))) > 1
    hub.files[f"me/{layout}"] = files | read_files(output_directory)
    assert seqdemo.load(f"me/{layout}")("Ann sings").scores == expected


def test_pickled_code_is_not_run(directory):
    (directory / "model.safetensors").unlink()
    torch.save({"weight": CodeRunner(directory / "executed")}, directory / "pytorch_model.bin")
    with pytest.raises(seqdemo.UserError) as raised:
        seqdemo.load(str(directory))("Ann")
    assert raised.value.code == "models.unsafe_weights"
    assert not (directory / "executed").exists()


@pytest.mark.parametrize(
    ("shard", "expected_code"),
    [("../model.safetensors", "models.damaged_model_file"), ("absent.bin", "models.missing_file")],
)
def test_invalid_shard_is_reported(directory, shard, expected_code):
    (directory / "model.safetensors").unlink()
    (directory / "model.safetensors.index.json").write_text(f'{{"weight_map": {{"a": "{shard}"}}}}')
    with pytest.raises(seqdemo.UserError) as raised:
        seqdemo.load(str(directory))("Ann")
    assert raised.value.code == expected_code
