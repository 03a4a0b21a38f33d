"""Teaching: a convex fit of a linear layer to a few corrections, on frozen features.

The encoder runs once for each text, on the inference engine, so nothing here imports torch.
"""
