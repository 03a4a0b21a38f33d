"""Metrics, label alignment and model comparison."""
