"""Replacement of personal data with consistent placeholders."""
