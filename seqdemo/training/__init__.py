"""Model training, shared by the recipes of the built-in models and by user fine-tuning."""
