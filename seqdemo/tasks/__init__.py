"""Predictors: each encodes text for a network and decodes its output into a record.

The keys of a `Features` dictionary are input names of exported ONNX graphs, so they are fixed.
The tokenizer supplies `ids`, `segments` and `positions`. The predictors add these:

Token-level tasks, with one entry per non-space character:
    piece: The index in `ids` of the character's token.
    character: The character's code point, modulo `CHARACTER_BUCKETS`.
    place: Boundary bit flags: starts a token (1), ends a token (2), starts a whitespace-delimited
        word (4), ends one (8).
    before, after: The indexes of the previous and next characters in the window.
    first_morpheme, last_morpheme: The feature ids of the character's first and last morphemes.
    first_marks, last_marks: The same ids, but with one entry per token.

Sentence labeling:
    member: For each token, the 1-based number of its sentence in the window; 0 if it is special.
    piece: For each sentence, that number.
    place: For each sentence, the bucket of its relative position in the document.
    marks: For each token, the `place` of its sentence; 0 if it is special.

Sentence pairs:
    marks: For each token, bit flags: occurs in both sentences (1), is in the second one (2).
"""
