"""The user's settings, corrections and trained models."""
