"""TF-IDF weighting of sparse features, for the linear classifiers."""

import numpy as np
from scipy import sparse


def compute_idf(document_frequencies: np.ndarray, document_count: int) -> np.ndarray:
    """Return the smoothed inverse document frequency of each feature."""
    return np.asarray(np.log((1 + document_count) / (1 + document_frequencies)) + 1)


def build_tfidf_matrix(
    feature_ids: np.ndarray, row_offsets: np.ndarray, idf: np.ndarray
) -> sparse.csr_array:
    """Return a float32 matrix with an L2-normalized row for each document.

    Args:
        feature_ids: The features of all documents, concatenated.
        row_offsets: The start index of each document in `feature_ids`, and the end of the last.
        idf: The weight of each feature.
    """
    from sklearn.preprocessing import normalize  # slow to import, and only classifiers need it

    values = idf.astype(np.float32)[feature_ids]
    matrix = sparse.csr_array((values, feature_ids, row_offsets), (len(row_offsets) - 1, len(idf)))
    return normalize(matrix, copy=False)
