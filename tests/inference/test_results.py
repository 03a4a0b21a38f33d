import pandas as pd
import pytest

import seqdemo

TEXTS = pd.Series(["Ann saw Oslo.", "", "Ann sings in Oslo."], index=["a", "b", "c"])


@pytest.mark.parametrize("task", ["ner", "pos"])
def test_tagger_frame_has_a_row_per_span(tiny_models, task):
    results = seqdemo.load(tiny_models[task])(TEXTS)
    frame = results.to_pandas()
    assert len(frame) == sum(len(result.spans) for result in results) > 0
    for row in frame.itertuples():
        assert TEXTS[row.Index][row.start : row.end] == row.text


def test_classifier_frame_joins_its_input(tiny_models):
    model = seqdemo.load(tiny_models["classify"])
    results = model(TEXTS)
    frame = results.to_pandas()
    assert frame.text.equals(TEXTS)
    assert (
        frame.score["a"]
        == frame[f"scores.{frame.label['a']}"]["a"]
        == max(results[0].scores.values())
    )
    assert frame.loc["b", ["label", "score"]].isna().all()
    assert list(model([]).to_pandas().columns) == list(frame.columns)
    assert list(model(list(TEXTS)).to_pandas().index) == [0, 1, 2]


def test_pair_frames_keep_the_index(tiny_models):
    model = seqdemo.load(tiny_models["similarity"])
    pairs = pd.DataFrame({"first": TEXTS, "second": TEXTS["c"]})
    assert model(pairs).to_pandas().sentence1.equals(TEXTS)
    assert list(model.rank(TEXTS["c"], TEXTS).to_pandas().index) == ["c", "a", "b"]


def test_frame_with_several_columns_is_no_list_of_texts(tiny_models):
    with pytest.raises(seqdemo.UserError, match="one text"):
        seqdemo.load(tiny_models["ner"])(pd.DataFrame({"id": "1", "text": TEXTS}))


def test_lone_string_is_one_input(tiny_models):
    [result] = seqdemo.load(tiny_models["classify"]).predict("Ann sings")
    [pair] = seqdemo.load(tiny_models["similarity"]).rank("Ann", "Ann sings")
    assert result.text == pair.sentence2 == "Ann sings"


def test_rank_and_duplicates_read_the_rows_of_a_frame(tiny_models):
    model = seqdemo.load(tiny_models["similarity"])
    frame = pd.DataFrame({"text": ["Ann sings", "Ann sings"]})
    assert [pair.sentence2 for pair in model.rank("Ann", frame)] == list(frame.text)
    assert [duplicate[:2] for duplicate in model.duplicates(frame)] == [(1, 0)]


@pytest.mark.parametrize(
    "texts", [["Ann", None], ["Ann", float("nan")], pd.Series(["Ann", pd.NA], dtype="string")]
)
def test_missing_value_is_reported_with_its_index(tiny_models, texts):
    duplicates = seqdemo.load(tiny_models["similarity"]).duplicates
    for predict in (seqdemo.load(tiny_models["ner"]), duplicates):
        with pytest.raises(seqdemo.UserError, match="index 1") as raised:
            predict(texts)
        assert raised.value.code == "inference.missing_input"


def test_frame_replaces_lone_surrogate(tiny_models):
    frame = seqdemo.load(tiny_models["classify"])(["Ann \ud83d sings"]).to_pandas()
    assert list(frame.text) == ["Ann \ufffd sings"]
