"""Train built-in models into a work directory: python -m recipes DATA WORK NAME..."""

import argparse
import logging
from pathlib import Path

from recipes import (
    fine_grained_ner,
    headlines,
    korean_ontonotes,
    ner,
    ner_fast,
    pos,
    sections,
    similarity,
    topics,
)
from recipes.common import RecipeDirectories
from seqdemo.models.card import ModelArtifact
from seqdemo.models.serialization import write_artifact
from seqdemo.models.weight_packing import pack_weights

RECIPES = {
    "ner-ko": ner.train_korean_model,
    "ner-ko-fine": fine_grained_ner.train_korean_model,
    "ner-ko-18": korean_ontonotes.train_korean_model,
    "ner-en": ner.train_english_model,
    "ner-fast": ner_fast.train_bilingual_model,
    "pos-ko": pos.train_korean_model,
    "pos-ko-content": pos.build_korean_content_model,
    "pos-en": pos.train_english_model,
    "similarity": similarity.train_bilingual_model,
    "similarity-calibration": similarity.recalibrate_shipped_model,
    "headlines-ko": headlines.train_korean_model,
    "headlines-en": headlines.train_english_model,
    "headlines": topics.train_bilingual_model,
    "sections-en": sections.train_english_model,
}


def main() -> None:
    """Run each named recipe, and save its model with 8-bit matrices."""
    parser = argparse.ArgumentParser(prog="python -m recipes", description=__doc__)
    parser.add_argument("data", type=Path, help="directory of the corpora")
    parser.add_argument("work", type=Path, help="directory for teacher labels and trained models")
    parser.add_argument("names", nargs="+", choices=RECIPES)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("seqdemo").setLevel(logging.INFO)
    directories = RecipeDirectories(arguments.data, arguments.work)
    for name in arguments.names:
        artifact = RECIPES[name](directories)
        packed = {key: pack_weights(weights) for key, weights in artifact.weights.items()}
        write_artifact(ModelArtifact(artifact.card, packed), directories.work / name)
        print(f"Wrote {directories.work / name}", flush=True)


if __name__ == "__main__":
    main()
