"""Training recipes for the built-in models. See docs/models.md."""
