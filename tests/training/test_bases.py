"""Training from tiny copies of encoders with unusual tokenizers."""

import json
from pathlib import Path

import pytest
import sentencepiece
import tokenizers
from hypothesis import given

from seqdemo.models.hub import ModelSource
from seqdemo.models.tokenization import KOBERT_SENTENCEPIECE_FILENAME, load_tokenizer
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.config import TrainingConfig
from seqdemo.training.trainer import train_model
from tests.samples import SAMPLE_RECORDS, awkward_texts, get_span_labels

OVERFITTING_CONFIG = TrainingConfig(
    epochs=20, learning_rate=3e-3, head_learning_rate=5e-3, noise=0, patience=20
)


@pytest.fixture(scope="module")
def kobert_directory(save_tiny_model):
    """A SentencePiece model, a vocab.txt in another order, and remote code that must not run."""
    directory = Path(save_tiny_model("BertModel"))
    (directory / "tokenizer.json").unlink()
    sentencepiece_path = directory / KOBERT_SENTENCEPIECE_FILENAME
    with sentencepiece_path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(record.text for record in SAMPLE_RECORDS["ner"]),
            model_writer=file,
            vocab_size=40,
            hard_vocab_limit=False,
            minloglevel=2,
        )
    processor = sentencepiece.SentencePieceProcessor(str(sentencepiece_path))
    tokens = sorted(map(processor.id_to_piece, range(3, len(processor))))
    vocabulary = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *tokens]
    (directory / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")
    (directory / "tokenization_kobert.py").write_text("raise SystemExit('remote code ran')")
    config = {"auto_map": {"AutoTokenizer": ["tokenization_kobert.KoBertTokenizer", None]}}
    (directory / "tokenizer_config.json").write_text(json.dumps(config))
    return directory


def test_kobert_token_ids_follow_vocabulary_file(kobert_directory):
    tokenizer = load_tokenizer(ModelSource(str(kobert_directory)))
    text = "민수 saw 😀 부산."
    vocabulary = (kobert_directory / "vocab.txt").read_text("utf-8").split("\n")
    tokens = tokenizer.tokenize(text)
    for token_id, start, end in zip(tokens.ids, tokens.starts, tokens.ends, strict=True):
        assert vocabulary[token_id].lstrip("▁") == text[start:end].strip().replace("😀", "[UNK]")
    assert tokenizer.build_inputs(tokens.ids)["ids"][[0, -1]].tolist() == [2, 3]


@given(text=awkward_texts)
def test_kobert_windows_cover_every_character(kobert_directory, text):
    tokenizer = load_tokenizer(ModelSource(str(kobert_directory)))
    encoding = CharacterEncoding.from_text(text, tokenizer)
    character_count = sum(len(window["piece"]) for window in encoding.build_windows(tokenizer))
    assert character_count == len(encoding.indexes)


def test_kobert_trains_entity_tagger(kobert_directory):
    records = SAMPLE_RECORDS["ner"]
    artifact = train_model("m", "ner", records, records, str(kobert_directory), OVERFITTING_CONFIG)
    [prediction] = create_predictor(artifact).predict(["민수 saw 부산."])
    assert get_span_labels(prediction) == [("민수", "PER"), ("부산", "LOC")]


def test_single_segment_roberta_with_bert_tokenizer_trains_on_pairs(save_tiny_model):
    directory = save_tiny_model("RobertaModel", type_vocab_size=1)
    records = SAMPLE_RECORDS["similarity"]
    tokenizer = tokenizers.Tokenizer.from_file(f"{directory}/tokenizer.json")
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    tokenizer.save(f"{directory}/tokenizer.json")
    artifact = train_model("m", "similarity", records, records, directory, OVERFITTING_CONFIG)
    [prediction] = create_predictor(artifact).predict([("Ann sings", "Oslo 2020")])
    assert prediction.label == "neutral"
