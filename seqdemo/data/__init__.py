"""Records, text processing and file formats. Nothing here depends on a model."""
