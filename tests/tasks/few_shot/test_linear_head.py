"""The update that makes a head predict its examples."""

import numpy as np
from scipy import special

from seqdemo.tasks.classification import CONFIDENCE_THRESHOLD
from seqdemo.tasks.few_shot.linear_head import LinearHead, TextFeatures, enforce_examples

DIMENSION = 64
BUCKET_COUNT = 4001


def test_enforcement_fits_near_duplicates_and_keeps_last_duplicate():
    rng = np.random.default_rng(0)
    texts = ["red apple", "Red apple!", "blue sky", "green tea", "green tea"]
    embeddings = rng.normal(size=(len(texts), DIMENSION))
    embeddings[1] = embeddings[0] + 0.2 * embeddings[1]
    embeddings[4] = embeddings[3]
    features = TextFeatures.from_texts(texts, embeddings, np.ones(BUCKET_COUNT))
    head = LinearHead(rng.normal(size=(DIMENSION, 3)), np.zeros(3), np.zeros((BUCKET_COUNT, 3)))
    label_ids = np.array([0, 1, 1, 0, 1])
    head = enforce_examples(head, features, label_ids, np.zeros(DIMENSION), DIMENSION)
    probabilities = special.softmax(head.compute_logits(features), 1)
    assert probabilities.argmax(1).tolist() == [0, 1, 1, 1, 1]
    assert probabilities.max(1).min() > CONFIDENCE_THRESHOLD
