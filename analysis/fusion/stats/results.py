"""The inputs and outcomes of an analysis, as its tables, figures and report receive them."""

from dataclasses import dataclass, field

import pandas as pd

from analysis.fusion.stats.factors import ROTATIONS, FactorAnalysis
from analysis.fusion.stats.missing.imputation import RIDGE_SHARE, Imputations
from analysis.fusion.stats.proposal import Proposal
from analysis.fusion.stats.sem.fitting import Attempt, Fitted
from cogsite.errors import InputError
from studies.stimuli.names import Matches

PRIORS = {"ridge": RIDGE_SHARE, "noninformative": 0.0}
MAX_IMPUTATIONS = 100


@dataclass(frozen=True)
class Settings:
    imputations: int = 20
    prior: str = "ridge"
    factors: int | None = None
    """None leaves the number to parallel analysis."""
    rotation: str = "oblimin"
    outcome: str | None = None
    """The attribute whose factor a proposed model predicts."""
    factor_names: dict[str, str] = field(default_factory=dict)
    """New names for the factors of a proposed model."""
    fix_negative_variances: bool = False
    standardise: bool = False
    """Standardise each data set on its own, which erases real differences between them."""
    separate_images: bool = False
    """Take images in different data sets to be different even where their names agree."""
    image_names: dict[str, str] = field(default_factory=dict)
    """The researcher's corrections to the matching of image names."""
    exact_names: bool = False
    """Join only equal image names, as the analyses that 0.2.0 stored did."""

    def __post_init__(self) -> None:
        if not 2 <= self.imputations <= MAX_IMPUTATIONS:
            raise InputError(f"Ask for 2 to {MAX_IMPUTATIONS} imputations.")
        if self.factors is not None and self.factors < 1:
            raise InputError("Ask for at least one factor.")
        for noun, value, choices in (("prior", self.prior, PRIORS), ("rotation", self.rotation, ROTATIONS)):
            if value not in choices:
                raise InputError(f"The {noun} must be {' or '.join(choices)}.")


@dataclass(frozen=True)
class Stack:
    """Data sets joined into one table of images by attributes, with NaN for what was not rated."""

    table: pd.DataFrame
    sources: dict[str, pd.DataFrame]
    """Each data set under the shared names and on the shared scales."""
    ranges: dict[str, tuple[float, float]]
    guessed_scales: list[str]
    """Attributes that were put on one scale by the values seen."""
    auxiliary: list[str]
    left_out: dict[str, str]
    simulated: bool
    warnings: list[str]
    image_matches: Matches = field(default_factory=Matches)

    @property
    def modelled(self) -> list[str]:
        return [name for name in self.table.columns if name not in self.auxiliary]

    @property
    def overlap(self) -> pd.DataFrame:
        """Attributes by data sets: how many images each data set rated on each attribute."""
        counts = pd.DataFrame({name: part.count() for name, part in self.sources.items()}, self.table.columns)
        return counts.fillna(0).astype(int)

    @property
    def shared(self) -> list[str]:
        return [name for name in self.table.columns if len(self.sources_of(name)) > 1]

    def sources_of(self, attribute: str) -> list[str]:
        return [name for name, part in self.sources.items() if attribute in part]


@dataclass(frozen=True)
class Exploration:
    scree: pd.DataFrame
    analysis: FactorAnalysis
    n: int


@dataclass(frozen=True)
class ImputationChecks:
    imputations: Imputations
    distributions: pd.DataFrame
    recovery: pd.DataFrame


@dataclass(frozen=True)
class Proposed:
    proposal: Proposal
    passed_over: dict[int, str]
    """Larger numbers of factors that were tried first, with the status of each."""
    training_images: int
    training_factors: int
    """How many factors those images gave."""
    held_out: Attempt


@dataclass(frozen=True)
class Results:
    kind: str
    stack: Stack
    settings: Settings
    seed: int
    correlation: pd.DataFrame
    exploration: Exploration | None = None
    checks: ImputationChecks | None = None
    agreement: pd.DataFrame | None = None
    attempt: Attempt | None = None
    proposed: Proposed | None = None
    other_estimates: pd.DataFrame | None = None
    failed_routes: dict[str, str] | None = None

    @property
    def fitted(self) -> Fitted | None:
        return self.attempt.fitted if self.attempt else None

    @property
    def dropped(self) -> dict[str, str]:
        """Every attribute that is not in the model, with the reason."""
        reasons = self.stack.left_out | (self.proposed.proposal.dropped if self.proposed else {})
        if self.fitted:
            for name in self.stack.table.columns.difference(
                self.fitted.solution.model.attributes, sort=False
            ):
                auxiliary = name in self.stack.auxiliary
                reasons.setdefault(
                    name, "It is an auxiliary variable." if auxiliary else "The model does not name it."
                )
        return reasons
