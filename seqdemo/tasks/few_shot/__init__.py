"""Classification from label names and a few examples, by a linear head on a frozen encoder."""
