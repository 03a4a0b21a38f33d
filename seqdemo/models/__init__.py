"""Model cards, stored models, encoders, tokenizers and the network definition."""
