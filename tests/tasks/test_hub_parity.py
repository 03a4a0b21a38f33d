"""Parity of a Hub token classifier's entities with those of `transformers.pipeline`."""

import pytest
import tokenizers
import transformers

from seqdemo.inference.model import Model
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.registry import load_artifact
from seqdemo.tasks.registry import create_predictor

LABELS = ["O", "B-ORG", "I-ORG", "B-PER", "I-PER"]
TOKENS = ["삼성", "전자", "에서", "이수", "진이", "제주도", "로", "출장을", "갔다"]
TEXTS = [
    "이수진이 삼성전자에서 제주도로 출장을 갔다.",
    "삼성전자 제주도에서 갔다, 모르는말 이수진이",
    "전자삼성 출장을갔다 로 이수",
]


@pytest.mark.parametrize("architecture", ["Bert", "XLMRoberta", "Electra"])
def test_korean_entities_match_pipeline(save_tiny_model, architecture):
    class_name = f"{architecture}ForTokenClassification"
    directory = save_tiny_model(class_name, LABELS, alphabet=[*TOKENS, *"a.,"])
    backend = tokenizers.Tokenizer.from_file(f"{directory}/tokenizer.json")
    pipeline = transformers.pipeline(
        "token-classification",
        getattr(transformers, class_name).from_pretrained(directory),
        tokenizer=transformers.PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="[UNK]"),
        aggregation_strategy="simple",
        device="cpu",
    )
    model = Model(create_predictor(load_artifact(directory), create_reference_engine))
    for text in TEXTS:
        expected = pipeline(text)
        spans = model(text).spans
        assert spans
        assert [(span.start, span.end, span.label) for span in spans] == [
            (entity["start"], entity["end"], entity["entity_group"]) for entity in expected
        ]
        expected_scores = [entity["score"] for entity in expected]
        assert [span.score for span in spans] == pytest.approx(expected_scores, abs=1e-3)
