"""Storage of large matrices in 8 bits."""

import numpy as np

from seqdemo.models.weight_packing import pack_weights, unpack_weights


def test_packing_round_trip():
    rng = np.random.default_rng(0)
    matrix = rng.standard_t(3, (1001, 7)).astype(np.float16)  # heavy tails, and a partial block
    matrix[:100] = 0
    unchanged = {
        "bias": rng.normal(size=5000).astype(np.float16),
        "small": rng.normal(size=(8, 8)).astype(np.float16),
        "keys": rng.integers(-100, 100, (100, 100), np.int8),
    }
    packed = pack_weights({"matrix": matrix} | unchanged)
    assert packed["matrix"].dtype == np.int8

    restored = unpack_weights(packed)
    assert restored.keys() == {"matrix", *unchanged}
    assert restored["matrix"].dtype == np.float16
    expected = matrix.astype(np.float32)
    assert np.linalg.norm(restored["matrix"] - expected) < 0.015 * np.linalg.norm(expected)
    assert not restored["matrix"][:100].any()
    for name, array in unchanged.items():
        np.testing.assert_array_equal(restored[name], array, strict=True)
