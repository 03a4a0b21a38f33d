"""Training runs: planning, queueing, execution and on-disk state."""
