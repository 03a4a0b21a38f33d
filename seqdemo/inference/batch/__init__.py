"""Whole-file inference: row processing, summaries and exports."""
