"""The benchmark of every feature through every interface."""
