"""Export of a model in the formats of transformers and sentence-transformers. Imports torch."""
