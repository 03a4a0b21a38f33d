"""The Files tab: upload, analyses of whole files, mentions, masking and review."""
