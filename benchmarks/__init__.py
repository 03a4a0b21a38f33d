"""Accuracy, speed and memory benchmarks. The results are in docs/figures.md."""
