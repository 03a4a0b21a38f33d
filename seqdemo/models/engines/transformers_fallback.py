"""Inference with transformers' own classification heads, for models outside the BERT family."""

from collections.abc import Callable

import torch
import transformers

from seqdemo.models.card import ComponentConfig
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.torch_ops import TensorBatch, gather
from seqdemo.models.engines.transformers_encoder import build_mask_inputs, load_pretrained_model


def load_transformers_network(
    encoder: Encoder, config: ComponentConfig, device: str, dtype: torch.dtype
) -> Callable[[TensorBatch], torch.Tensor]:
    """Load a token or sequence classifier, and return a function from a batch to its logits."""
    is_tagger = config.head == "pieces"
    model_class = (
        transformers.AutoModelForTokenClassification
        if is_tagger
        else transformers.AutoModelForSequenceClassification
    )
    model = load_pretrained_model(model_class, encoder, dtype).to(device)
    if model.config.pad_token_id is None:  # decoders locate the last token by the padding id
        model.config.pad_token_id = 0

    def forward(batch: TensorBatch) -> torch.Tensor:
        ids = batch["ids"].masked_fill(~batch["mask"], model.config.pad_token_id)
        logits: torch.Tensor = model(input_ids=ids, **build_mask_inputs(model, batch)).logits
        return gather(logits, batch["piece"]) if is_tagger else logits

    return forward
