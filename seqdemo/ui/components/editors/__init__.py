"""Inline forms in which a user corrects one prediction."""
