"""Export of a model as ONNX graphs, with a copy of the modules that encode and decode its text."""
