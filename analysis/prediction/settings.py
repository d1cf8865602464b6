"""What a researcher chooses in training a predictor. The web process imports this, so it stays light."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from analysis.features.embeddings import DEFAULT_EMBEDDINGS
from cogsite.errors import InputError

METHODS = {
    "default": "Embeddings and paper’s features",
    "late_fusion": "Paper, late fusion",
    "kernel_sum": "Paper, kernel sum",
    "sift": "Dense SIFT",
    "gist": "GIST",
    "hog": "HOG 2x2",
    "lbp": "LBP",
    "kmeans": "K-means features",
    "supplied": "Supplied features",
}
PIXEL_METHODS = tuple(name for name in METHODS if name != "supplied")
# The fusion paper's table 2.
PAPER_WEIGHTS = {"natural": 0.51, "artistic": 0.20, "space": 0.17, "weird": 0.37}
PAPER_FACTORS = {group: [group] for group in PAPER_WEIGHTS} | {"natural": ["natural", "familiar"]}
MAX_FOLDS = 20
# The options for tables that mean nothing for one of features.
NOT_FOR_FEATURES = ("layout", "scale", "no_answer", "answer", "keep_lines")
PREDICTOR_FILE = "predictor.safetensors"


@dataclass(frozen=True)
class Settings:
    method: str = "default"
    compare: Sequence[str] = ()
    """Other methods to test on the same folds."""
    classify: bool = False
    """Whether to predict the chance of a rating above the threshold. Two-valued targets always are."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """By target. The others are split at their median."""
    weights: Mapping[str, float] = field(default_factory=PAPER_WEIGHTS.copy)
    embeddings: Sequence[str] = DEFAULT_EMBEDDINGS
    folds: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        if unknown := [name for name in self.methods if name not in METHODS]:
            raise InputError(f"There is no method “{unknown[0]}”. Choose from: {', '.join(METHODS)}.")
        if not 2 <= self.folds <= MAX_FOLDS:
            raise InputError(f"The number of folds must be from 2 to {MAX_FOLDS}.")
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")

    @property
    def methods(self) -> list[str]:
        """The method to train, and then those to compare it with."""
        return list(dict.fromkeys([self.method, *self.compare]))


def comma_list(texts: Sequence[str]) -> list[str]:
    """The distinct names in texts such as "valence, arousal"."""
    return list(dict.fromkeys(name.strip() for text in texts for name in text.split(",") if name.strip()))
