"""Detection of personal data in folded text. Every pattern runs in linear time."""
