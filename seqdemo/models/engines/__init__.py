"""Inference engines: ONNX Runtime on a CPU, and torch on a GPU."""
