"""Every setting of a revision. Web processes import this module, so it stays free of torch and OpenCV."""

from collections.abc import Mapping
from dataclasses import Field, asdict, dataclass, field, fields
from typing import Any

BACKBONE_NAMES = {"vgg16": "VGG-16", "resnet18": "ResNet-18"}
BACKBONES = tuple(BACKBONE_NAMES)

# Each preset's departures from the defaults.
PRESETS: dict[str, dict[str, Any]] = {
    "natural": {},
    "paper": {
        "baseline": "mean_image",
        "ranking": "over_all_pairs",
        "contexts_per_step": 4,
        "marginals_per_context": 70,
        "hue_range": 0.35,
        "saturation_range": 3.0,
        "saturation_headroom": 0.0,
        "brightness_range": 1.5,
        "blur_range": 1.0,
        "blur_sigma_px": 1.1,
        "edges": "hed",
    },
}

OPERATIONS = ("hue", "saturation", "brightness", "blur")
PATCH_PX = 8
# Together these keep one photograph's step within a worker's 3 GB.
MAX_MARGINALS_PER_STEP = 1176
MAX_PATCHES_PER_STEP = 6272


class RevisionError(Exception):
    """A revision cannot be made. The message says why, in words meant for the researcher."""


def _one_of(names: dict[Any, str], about: str) -> Any:
    return field(default=next(iter(names)), metadata={"choices": names, "about": about})


def _between(low: float, high: float, default: float, about: str) -> Any:
    return field(default=default, metadata={"range": (low, high), "about": about})


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of a revision; the defaults are the `natural` preset. Lengths are at working size."""

    # Raise this when the same settings and seed start to give different pictures.
    version: int = _one_of({2: "2"}, "The engine's version.")
    preset: str = _one_of(
        {name: name for name in PRESETS},
        "natural keeps colours believable. paper has the published ranges, baseline, ranking and edges.",
    )
    backbone: str = _one_of(
        BACKBONE_NAMES,
        "VGG-16 gives the more natural pictures. ResNet-18 is faster, and mostly pushes colours from grey.",
    )
    strength: float = _between(0, 3, 0.45, "How far the edits go: 0.25 is subtle and 0.9 is strong.")

    hue_range: float = _between(0, 0.5, 0.035, "The largest change of hue, in turns of the colour wheel.")
    saturation_range: float = _between(0, 6, 1.5, "The largest change of saturation, in logits.")
    saturation_headroom: float = _between(0, 1, 0.15, "Above 0, fully saturated colours can fade too.")
    brightness_range: float = _between(0, 6, 1.2, "The largest change of brightness, in logits.")
    blur_range: float = _between(0, 1, 0.7, "How far a pixel may move towards or away from the blur.")
    blur_sigma_px: float = _between(0.3, 3, 0.8, "The width of that Gaussian blur.")

    cone_radius_px: int = _between(8, 48, 24, "How far each centre's edit reaches.")
    edges: str = _one_of({"canny": "Canny", "hed": "HED"}, "What stops an edit. HED needs its own weights.")
    edge_smoothing_px: float = _between(0.5, 8, 1.5, "The blur before Canny. More ignores more texture.")
    edge_threshold: float = _between(1, 1000, 80.0, "Canny's upper threshold. More finds fewer edges.")
    hed_threshold: float = _between(0.01, 0.99, 0.5, "The probability from which HED's output is an edge.")
    upsampling_radius_px: int = _between(1, 16, 4, "The window that carries the edits to display size.")

    patches: int = _between(196, 3136, 784, "About how many patches the network sees a photograph as.")
    baseline: str = _one_of(
        {"mean_colour": "ImageNet's mean colour", "mean_image": "Mean image", "blurred": "Blurred copy"},
        "What hidden patches show. The mean image is that of the photographs being revised.",
    )
    baseline_blur_px: float = _between(1, 32, 8.0, "The width of the blurred copy's Gaussian.")
    ranking: str = _one_of(
        {"within_context_size": "Within a context size", "over_all_pairs": "Over all pairs"},
        "Where the smallest and largest marginals are picked. They differ with several contexts per step.",
    )
    smallest_share: float = _between(0.01, 1, 0.1, "The share of marginals in Loss1.")
    largest_share: float = _between(0.05, 1, 0.6, "The share of marginals in Loss2.")

    steps: int = _between(1, 200, 3, "More steps make the edit more precise, not stronger.")
    contexts_per_step: int = _between(1, 8, 1, "Each is a random set of shown patches.")
    marginals_per_context: int = _between(
        1, MAX_MARGINALS_PER_STEP, 280, "Patches measured in each context, at most half of them all."
    )
    pooling_reach_px: float = _between(1, 1000, 160.0, "How far apart regions still move together.")
    pooling_colour_distance: float = _between(1, 1000, 18.0, "How unlike they may be, in CIELAB units.")
    gpu_precision: str = _one_of(
        {"float16": "Half", "float32": "Single"}, "The network's numbers on CUDA. Other devices use single."
    )

    check_contexts: int = _between(1, 64, 2, "Fresh contexts for the reported losses.")
    check_marginals_per_context: int = _between(1, 1568, 48, "Patches measured in each of those.")
    least_difference: float = _between(
        0, 255, 2.0, "A picture is flagged if it differs by less on average, in levels of 255."
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if "choices" in setting.metadata:
                require_choice(setting.name, value, tuple(setting.metadata["choices"]))
                continue
            low, high = setting.metadata["range"]
            whole = setting.type is int
            if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
                kind = "a whole number" if whole else "a number"
                raise RevisionError(f"{setting.name} must be {kind} from {low} to {high}, not {value!r}.")
        limits = {"marginals_per_context": MAX_MARGINALS_PER_STEP, "patches": MAX_PATCHES_PER_STEP}
        for name, limit in limits.items():
            if self.contexts_per_step * getattr(self, name) > limit:
                raise RevisionError(
                    f"contexts_per_step times {name} must be at most {limit}. Take more steps instead."
                )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def changes(self) -> dict[str, Any]:
        return changes_in(self.to_dict())

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> "Recipe":
        """A stored recipe, to run. A gap is refused: today's default may not be what made the picture."""
        names = {setting.name for setting in fields(cls)}
        if unknown := sorted(settings.keys() - names):
            raise RevisionError(f"The recipe has unknown settings: {', '.join(unknown)}.")
        if missing := sorted(names - settings.keys()):
            raise RevisionError(f"The recipe lacks these settings: {', '.join(missing)}.")
        return cls(**settings)


# What a researcher can set.
SETTINGS: dict[str, Field[Any]] = {each.name: each for each in fields(Recipe) if each.name != "version"}


def make_recipe(*, preset: str = "natural", **changes: Any) -> Recipe:
    """A preset with some settings changed. A setting given as None keeps the preset's value."""
    require_choice("preset", preset, tuple(PRESETS))
    given = {name: value for name, value in changes.items() if value is not None}
    return Recipe.from_dict(Recipe(preset=preset).to_dict() | PRESETS[preset] | given)


def changes_in(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that differ from the preset as it is today. It reads the recipe of any release."""
    preset = Recipe().to_dict() | PRESETS.get(stored["preset"], {}) | {"preset": stored["preset"]}
    return {name: value for name, value in stored.items() if name not in preset or value != preset[name]}


def require_choice(name: str, value: object, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise RevisionError(f"Unknown {name} {value!r}. Choose from: {', '.join(map(str, choices))}.")
