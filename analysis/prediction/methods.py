"""Which features and which learner make each method."""

from collections.abc import Mapping, Sequence
from functools import partial

from analysis.features.describing import embedding_parts
from analysis.features.kernels import Kernel
from analysis.features.learners import Method
from analysis.features.ridge import blended_ridge
from analysis.features.svm import kernel_sum, late_fusion
from analysis.prediction.settings import Settings

SUPPLIED = "supplied"
_BASELINES = {
    "sift": "sift_words",
    "gist": "gist",
    "hog": "hog_words",
    "lbp": "lbp",
    "kmeans": "patch_codes",
    "supplied": SUPPLIED,
}
_SPACE_OF_GROUP = {"natural": "natural", "artistic": "artistic", "space": "gist", "weird": "weird"}
# Two images taken at random then have a kernel value near 1/e.
_GAMMA = 0.5


def build_method(name: str, settings: Settings) -> Method:
    if name in _BASELINES:
        return single_svm(_BASELINES[name])
    shares = _normalised({_SPACE_OF_GROUP[group]: weight for group, weight in settings.weights.items()})
    if name == "default":
        candidates = _candidates(settings.embeddings, shares)
        spaces = sorted({space for kernel in candidates.values() for space in kernel.shares})
        return Method(spaces, partial(blended_ridge, candidates))
    return Method(list(shares), partial(late_fusion if name == "late_fusion" else kernel_sum, shares))


def single_svm(space: str) -> Method:
    return Method([space], partial(kernel_sum, {space: 1}))


def _candidates(embeddings: Sequence[str], paper_shares: Mapping[str, float]) -> dict[str, Kernel]:
    parts = {name: embedding_parts(number) for number, name in enumerate(embeddings, start=1)}
    spaces = {"All embedding features": [part for own in parts.values() for part in own]}
    for name, (summary, *layers) in parts.items():
        spaces |= {f"{name}: summary token": [summary], f"{name}: patch tokens": layers}
    candidates = {label: Kernel(dict.fromkeys(own, 1 / len(own)), _GAMMA) for label, own in spaces.items()}
    return candidates | {"The paper’s features": Kernel(paper_shares, _GAMMA)}


def _normalised(weights: Mapping[str, float]) -> dict[str, float]:
    return {name: weight / sum(weights.values()) for name, weight in weights.items() if weight}
