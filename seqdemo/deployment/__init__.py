"""Offline downloads, Spaces, Hub synchronization and model export."""
