"""Recipe for sections-en (CSAbstruct)."""

from recipes.common import ENGLISH_MINI_LM, RecipeDirectories, read_tagged_texts, update_card
from seqdemo.data.splits import split_validation
from seqdemo.models.card import ModelArtifact
from seqdemo.training.config import TrainingConfig
from seqdemo.training.trainer import train_model


def train_english_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train sections-en on CSAbstruct."""
    dataset = read_tagged_texts(directories.data / "csabstruct/train.jsonl.gz", "sections")
    records, validation = split_validation(dataset, 200)
    config = TrainingConfig(
        epochs=3, learning_rate=1e-3, head_learning_rate=1e-3, batch_tokens=1500, rank=8
    )
    return update_card(
        train_model("sections-en", "sections", records, validation, ENGLISH_MINI_LM, config),
        description="The sections of an English research abstract, sentence by sentence",
        languages=["en"],
        license="Apache-2.0: commercial use is allowed, with the licence notice",
        datasets=["CSAbstruct (Cohan et al. 2019), Apache-2.0"],
    )
