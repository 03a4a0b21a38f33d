"""Parity with sentence-transformers, on tiny models that it saves."""

import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from transformers import PreTrainedTokenizerFast

import seqdemo
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.registry import load_artifact, load_training_base
from seqdemo.tasks.registry import create_predictor

TEXTS = ["Ann saw Rome.", "Bob sings"]


@pytest.fixture(scope="module")
def encoder_with_tokenizer(save_tiny_model):
    directory = save_tiny_model("BertModel")
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=f"{directory}/tokenizer.json", pad_token="[PAD]"
    )
    tokenizer.save_pretrained(directory)
    return directory


def save_sentence_transformer(encoder, directory, pooling_mode, has_dense=False, prompt=""):
    torch.manual_seed(0)
    stages = [modules.Transformer(encoder), modules.Pooling(64, pooling_mode)]
    stages += [modules.Dense(64, 16)] if has_dense else []
    model = SentenceTransformer(
        modules=[*stages, modules.Normalize()],
        device="cpu",
        prompts={"query": prompt},
        default_prompt_name="query",
    )
    model.save(str(directory), create_model_card=False)
    return model


@pytest.mark.parametrize(
    ("pooling_mode", "has_dense", "prompt"),
    [("mean", False, "query, "), ("cls", True, ""), ("max", False, "")],
)
def test_embeddings_match(encoder_with_tokenizer, tmp_path, pooling_mode, has_dense, prompt):
    model = save_sentence_transformer(
        encoder_with_tokenizer, tmp_path, pooling_mode, has_dense, prompt
    )
    expected = model.encode(TEXTS)
    predictor = create_predictor(load_artifact(str(tmp_path)), create_reference_engine)
    assert predictor.embed(TEXTS) == pytest.approx(expected, abs=1e-4)
    expected_score = 5 * max(0, expected[0] @ expected[1]) ** 2
    assert seqdemo.load(str(tmp_path))(*TEXTS).similarity == pytest.approx(expected_score, abs=0.1)
    assert load_training_base(str(tmp_path)) is None


def test_unsupported_pooling_is_named(encoder_with_tokenizer, tmp_path):
    save_sentence_transformer(encoder_with_tokenizer, tmp_path, "lasttoken")
    with pytest.raises(seqdemo.UserError, match="lasttoken"):
        seqdemo.load(str(tmp_path))
