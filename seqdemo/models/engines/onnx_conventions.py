"""What both building and running a graph depend on. Running one does not import `onnx`."""

import platform

from seqdemo.models.engines.device import has_cpu_feature

TOKEN_EMBEDDINGS_INPUT = "words"
MAX_INT7 = 63

_MAX_INT8 = 127


def get_max_quantized_weight() -> int:
    """Return the weight limit. Without VNNI, x86 sums in 16 bits, where 8-bit weights overflow."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return MAX_INT7 if is_x86 and not has_cpu_feature("AVX512VNNI") else _MAX_INT8
