"""Train/validation splits leak no pair."""

from itertools import combinations

from seqdemo.data.records import SentencePair
from seqdemo.data.splits import count_shared_inputs, split_validation


def collect_texts(pairs):
    return {text.lower() for pair in pairs for text in (pair.sentence1, pair.sentence2)}


def test_pairs_that_share_a_text_stay_on_one_side():
    pairs = [SentencePair(f"a{index}", f"b{index}", 3.0) for index in range(60)]
    pairs += [SentencePair(f"B{index}", f"a{index}", 3.0) for index in range(60)]
    pairs += [SentencePair(f"c{index}", f"b{index}", 1.0) for index in range(60)]
    train_pairs, validation_pairs = split_validation(pairs)
    assert len(validation_pairs) == 36
    assert not collect_texts(train_pairs) & collect_texts(validation_pairs)


def test_fully_connected_pairs_are_split_without_swapped_duplicates():
    pairs = [SentencePair(first, second, 3.0) for first, second in combinations("abcdefghij", 2)]
    pairs += [SentencePair(pair.sentence2, pair.sentence1, 3.0) for pair in pairs]
    train_pairs, validation_pairs = split_validation(pairs)
    assert len(validation_pairs) == 18
    assert count_shared_inputs(validation_pairs, train_pairs) == 0
    assert count_shared_inputs(pairs[:1], pairs[45:46]) == 1
