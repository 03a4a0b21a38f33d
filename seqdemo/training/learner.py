"""Learners: a component's trainable network, with its examples, loss and validation."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqdemo.data.records import get_model_input
from seqdemo.evaluation.alignment import align_predictions
from seqdemo.evaluation.metrics import SCORERS, MetricsReport
from seqdemo.models.architecture import TAUGHT_OUTPUT_WEIGHTS
from seqdemo.models.card import (
    HUB_HEADS,
    PROJECTED_EMBEDDING_HEAD,
    ComponentConfig,
    ModelCard,
    Weights,
)
from seqdemo.models.char_cnn import CharacterTokenizer, CharCnn, get_char_cnn_shapes
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.device import is_int8_training_faster, select_device
from seqdemo.models.engines.factory import LoadedComponent
from seqdemo.models.engines.torch_engine import TorchEngine
from seqdemo.models.engines.torch_ops import TorchNetwork, collate
from seqdemo.models.hub import get_commit_hash
from seqdemo.models.tokenization import get_tokenizer_source, load_tokenizer
from seqdemo.progress import ProgressCallback
from seqdemo.tasks.registry import PREDICTOR_CLASSES
from seqdemo.training import lora
from seqdemo.training.base_model import BaseComponent
from seqdemo.training.config import TrainingConfig
from seqdemo.training.objectives import (
    OBJECTIVES,
    EncodingContext,
    Example,
    compute_cross_entropy,
    compute_pair_similarity,
    get_softmax_groups,
)


class Learner(ABC):
    """One component in training. A predictor can load it, so validation runs the inference code.

    Attributes:
        name: The component's name.
        weights: Weights fitted outside the network: a classifier's n-grams or a tagger's gazetteer.
        merged_outputs: Outputs that the dataset does not distinguish. The loss treats them as one.
        softmax_groups: The output indexes of each softmax. Empty for similarity regression.
    """

    network: TorchNetwork | CharCnn
    component: LoadedComponent

    def __init__(
        self, task: str, name: str, config: ComponentConfig, training_config: TrainingConfig
    ) -> None:
        self.task = task
        self.name = name
        self.config = config
        self.training_config = training_config
        self.weights: Weights = {}
        self.merged_outputs: frozenset[str] = frozenset()
        self.softmax_groups = get_softmax_groups(task, config.outputs)
        torch.manual_seed(training_config.seed)

    @abstractmethod
    def summarize_layers(self) -> list[dict[str, Any]]:
        """Return each layer's name, inference parameter count and trained parameter count."""

    def load(self, progress: ProgressCallback) -> LoadedComponent:
        """Return the component with its current weights. Predictors call this."""
        return self.component

    def build_examples(
        self,
        records: list[Any],
        rng: random.Random | None = None,
        merged_outputs: frozenset[str] | None = None,
    ) -> list[Example]:
        """Encode `records` as training examples.

        Args:
            records: Labeled records.
            rng: The source of augmentation noise. None disables the noise.
            merged_outputs: Replaces `self.merged_outputs` for these examples.
        """
        outputs = self.config.outputs
        context = EncodingContext(
            tokenizer=self.component.tokenizer,
            max_tokens=self.component.max_tokens,
            config=self.config,
            output_ids={output: index for index, output in enumerate(outputs)},
            rng=rng or random.Random(0),
            noise=self.training_config.noise if rng else 0,
        )
        if merged_outputs is None:
            merged_outputs = self.merged_outputs
        merged_mask = np.array([[output in merged_outputs for output in outputs]], bool)
        examples = OBJECTIVES[self.task, self.name].build_examples(records, context)
        return [
            [window | {"merged_mask": merged_mask} for window in example] for example in examples
        ]

    def compute_loss(self, examples: list[Example]) -> Tensor:
        """Return a batch's cross-entropy, or its mean squared error for similarity regression."""
        batch = collate([window for example in examples for window in example], self.network.device)
        output = self.network(batch)
        if not self.softmax_groups:
            similarities = compute_pair_similarity(output, self.config.cosine_power)
            return (similarities - batch["target"][::2].flatten()).square().mean()
        return compute_cross_entropy(
            self.softmax_groups, output, batch["target"], batch["merged_mask"]
        )

    def predict(self, records: list[Any]) -> list[Any]:
        """Return the current weights' prediction for the input of each record."""
        # Under the general name, the English entailment component receives every pair.
        name = "entailment" if self.name == "entailment-en" else self.name
        predictor = PREDICTOR_CLASSES[self.task](ModelCard("", self.task, [], {}), {name: self})
        return predictor.predict([get_model_input(record) for record in records])

    def score(self, records: list[Any], labels: list[str]) -> MetricsReport:
        """Return the metrics on `records`, which come from a dataset that annotates `labels`."""
        predictions = align_predictions(records, self.predict(records), labels)
        return SCORERS[self.task](records, predictions)

    def export_weights(self) -> Weights:
        """Return all of the component's weights, with floats converted to float16."""
        trained_weights = {
            name: tensor.detach().cpu().numpy()
            for name, tensor in self.network.trainable_weights.items()
        }
        weights = self.network.fixed_weights | trained_weights | self.weights
        return {
            name: np.ascontiguousarray(array, np.float16 if array.dtype.kind == "f" else None)
            for name, array in weights.items()
        }


class CharCnnLearner(Learner):
    """A character CNN classifier, trained from scratch."""

    def __init__(self, task: str, labels: list[str], training_config: TrainingConfig) -> None:
        super().__init__(task, "main", ComponentConfig("", "char-cnn", labels), training_config)
        device = select_device().kind
        weights = lora.initialize_weights(get_char_cnn_shapes(len(labels)), training_config.seed)
        parameters = _create_parameters(weights, device)
        self.network = CharCnn(parameters, device, select_training_dtype(device))
        self.component = LoadedComponent(
            CharacterTokenizer(),
            TorchEngine(self.network, device),
            CharacterTokenizer.max_window_tokens,
        )

    def summarize_layers(self) -> list[dict[str, Any]]:
        """Return each layer's parameter count. All parameters are trained."""
        parameter_counts = Counter[str]()
        for name, tensor in self.network.trainable_weights.items():
            parameter_counts[name.split(".")[1]] += tensor.numel()
        return [
            {"layer": layer, "parameters": count, "trained": count}
            for layer, count in parameter_counts.items()
        ]


class EncoderLearner(Learner):
    """A pretrained encoder with a task head.

    `config` has the head and the outputs to train. If `base` has the same kind of head, its weights
    initialize the new one.
    """

    network: TorchNetwork

    def __init__(
        self,
        task: str,
        name: str,
        base: BaseComponent,
        encoder: Encoder,
        config: ComponentConfig,
        training_config: TrainingConfig,
    ) -> None:
        config = replace(
            config,
            revision=get_commit_hash(encoder.files.published_paths[0]),
            sha256=encoder.files.sha256,
            head_fine_tuned=config.head in HUB_HEADS,
        )
        super().__init__(task, name, config, training_config)
        self.base = base
        frozen, trainable = lora.split_weights(encoder, config, base.weights, training_config)
        head = lora.initialize_head(encoder, config, training_config.seed)
        self._base_head: Weights = {}
        if base.config.head == config.head:
            self._base_head = lora.get_head_weights(encoder, base.config, base.weights)
        for weight_name, base_weight in self._base_head.items():
            if weight_name in lora.OUTPUT_LAYER_WEIGHTS:
                head[weight_name] = self.reorder_outputs(base_weight, head[weight_name])
            elif weight_name in TAUGHT_OUTPUT_WEIGHTS and config.outputs:
                head[weight_name] = self.reorder_outputs(base_weight)
            else:
                head[weight_name] = base_weight
        if config.head == "morphemes" and training_config.frozen_layers and self._base_head:
            # This embedding is an input to the frozen layers, so it would get no gradient.
            frozen["head.marks"] = head.pop("head.marks")
        if config.head == PROJECTED_EMBEDDING_HEAD:  # a head's learning rate would destroy it
            frozen |= head
            head = {}
        device = select_device().kind
        self.network = TorchNetwork(
            encoder,
            config,
            device,
            select_training_dtype(device),
            frozen,
            _create_parameters(trainable | head, device),
            uses_int8=is_int8_training_faster(device, encoder.hidden_size),
        )
        engine = TorchEngine(self.network, device)
        tokenizer = load_tokenizer(get_tokenizer_source(base.config))
        self.component = LoadedComponent(tokenizer, engine, encoder.max_tokens)

    def reorder_outputs(
        self, rows: np.ndarray, default_rows: np.ndarray | None = None
    ) -> np.ndarray:
        """Reorder `rows` from the base's outputs to this component's.

        An output that the base lacks gets its row of `default_rows`, or zeros.
        """
        outputs = self.config.outputs
        if default_rows is None:
            default_rows = np.zeros((len(outputs), *rows.shape[1:]), np.float32)
        return lora.reorder_output_rows(rows, self.base.config.outputs, outputs, default_rows)

    def create_teacher(self) -> TorchEngine:
        """Return an engine for the base component, with the base's outputs.

        It shares the trainable encoder weights, so it is valid only before training.
        """
        network = self.network
        weights = network.trainable_weights | _create_parameters(self._base_head, network.device)
        return TorchEngine(replace(network, trainable_weights=weights), network.device)

    def summarize_layers(self) -> list[dict[str, Any]]:
        """Return parameter counts for the embeddings, each layer, the head and `self.weights`."""
        encoder = self.network.encoder
        sizes = {name: tensor.numel() for name, tensor in self.network.trainable_weights.items()}
        sizes |= {name: array.size for name, array in self.weights.items()}

        def summarize_layer(title: str, prefix: str, total: int | None = None) -> dict[str, Any]:
            trained = sum(size for name, size in sizes.items() if name.startswith(f"{prefix}."))
            parameter_count = trained if total is None else total
            return {"layer": title, "parameters": parameter_count, "trained": trained}

        parameter_counts = encoder.count_parameters()
        layers = [
            summarize_layer("embeddings", "embeddings", parameter_counts[None]),
            *(
                summarize_layer(f"transformer {index + 1}", str(index), parameter_counts[index])
                for index in range(encoder.get_layer_count(self.config))
            ),
            summarize_layer(f"head ({len(self.config.outputs)} outputs)", "head"),
            summarize_layer("n-grams", "ngrams"),
        ]
        return [layer for layer in layers if layer["parameters"]]


def _create_parameters(weights: Weights, device: str) -> dict[str, Tensor]:
    return {
        name: torch.tensor(array, dtype=torch.float32, device=device, requires_grad=True)
        for name, array in weights.items()
    }


def select_training_dtype(device: str) -> torch.dtype:
    """Return bfloat16 if `device` supports it natively, and float32 otherwise."""
    if device == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if has_bfloat16 else torch.float32
