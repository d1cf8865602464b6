"""A predictor as one safetensors file: arrays of numbers and a JSON description, and never code."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from analysis.features.embeddings import Embedding
from analysis.features.kernels import Expansion
from analysis.features.learners import FittedLearner
from analysis.features.spaces import Space
from analysis.prediction.calibration import calibration_kind
from analysis.prediction.predictor import Predictor
from analysis.prediction.targets import Target
from cogsite.errors import InputError

# Raise this when the layout changes, and keep reading the earlier ones.
FORMAT = 1
_SPACE_ARRAYS = ("centre", "spread", "training")
_PLAIN_FIELDS = ("method", "supplied_columns", "novelty_limits", "training_digests", "simulated")


def save_predictor(predictor: Predictor) -> bytes:
    arrays: dict[str, np.ndarray] = {}
    for space in predictor.learner.spaces:
        arrays |= {f"spaces/{space.name}/{part}": getattr(space, part) for part in _SPACE_ARRAYS}
        arrays |= {f"spaces/{space.name}/state/{part}": array for part, array in space.state.items()}
    for number, expansion in enumerate(predictor.learner.expansions):
        arrays[f"coefficients/{number}"] = np.array(list(expansion.terms.values()))
    description = {
        "format": FORMAT,
        **{name: getattr(predictor, name) for name in _PLAIN_FIELDS},
        "targets": list(map(asdict, predictor.targets)),
        "calibrations": list(map(asdict, predictor.calibrations)),
        "embeddings": list(map(asdict, predictor.embeddings)),
        "spaces": {space.name: list(space.state) for space in predictor.learner.spaces},
        "expansions": [
            {"intercept": each.intercept, "terms": list(each.terms), "choices": each.choices}
            for each in predictor.learner.expansions
        ],
    }
    arrays["description"] = np.frombuffer(json.dumps(description, allow_nan=False).encode(), np.uint8)
    return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def load_predictor(content: bytes, *, name: str = "The file") -> Predictor:
    try:
        arrays = load(content)
        description = json.loads(arrays["description"].tobytes())
        if description["format"] > FORMAT:
            raise InputError(f"{name} was saved by a later release of cogsite. Upgrade to use it.")
        return _predictor(description, arrays)
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{name} is damaged, or is not a predictor saved by cogsite.") from error


def _predictor(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> Predictor:
    spaces = [
        Space(
            name,
            {part: arrays[f"spaces/{name}/state/{part}"] for part in state},
            *(arrays[f"spaces/{name}/{part}"] for part in _SPACE_ARRAYS),
        )
        for name, state in description["spaces"].items()
    ]
    expansions = [
        Expansion(
            each["intercept"],
            dict(zip(map(tuple, each["terms"]), arrays[f"coefficients/{number}"], strict=True)),
            each["choices"],
        )
        for number, each in enumerate(description["expansions"])
    ]
    targets = [Target(**target) for target in description["targets"]]
    return Predictor(
        targets=targets,
        calibrations=[
            calibration_kind(target.classify)(**fields)
            for target, fields in zip(targets, description["calibrations"], strict=True)
        ],
        learner=FittedLearner(spaces, expansions),
        embeddings=[Embedding(**embedding) for embedding in description["embeddings"]],
        **{name: description[name] for name in _PLAIN_FIELDS},
    )
