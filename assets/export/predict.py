"""Run the exported model in this directory: python predict.py TEXT [TEXT...]

Requires Python 3.12 or later, and the packages in requirements.txt. Pass two texts to a
sentence-pair model, and a document or its sentences to a section model.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

MODEL_DIRECTORY = Path(__file__).parent
# Last in the search path, so that an installed library takes precedence over its copy in `vendor`.
sys.path += [str(MODEL_DIRECTORY), str(MODEL_DIRECTORY / "vendor")]

from seqdemo.deployment.onnx_export import exported_model  # noqa: E402

PREDICTOR = exported_model.load_exported_predictor(MODEL_DIRECTORY)


def predict(*texts: str) -> Any:
    """Return the scores by label, the (text, label) pairs of a tagger, or the section labels."""
    return exported_model.predict_summary(PREDICTOR, texts)


def predict_records(inputs: Iterable[str | tuple[str, str]]) -> list[dict[str, Any]]:
    """Return the app's JSON record, with offsets and scores, for each text or pair in `inputs`."""
    model_inputs = [inputs] if isinstance(inputs, str) else list(inputs)
    return [record.to_dict() for record in PREDICTOR.predict(model_inputs)]


if __name__ == "__main__":
    print(json.dumps(predict(*sys.argv[1:])))
