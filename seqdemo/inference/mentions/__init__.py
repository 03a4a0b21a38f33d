"""Who and what a set of documents mentions, with the variants of a name counted as one."""
