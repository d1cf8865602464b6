"""The weights of the four feature groups, from the paths of a fitted perception model."""

from collections.abc import Mapping, Sequence

from analysis.inputs.readings import Reading
from analysis.inputs.responses import refuse_rows
from analysis.prediction.settings import PAPER_FACTORS, PAPER_WEIGHTS
from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables import Declarations, Role, Wanted, how
from studies.tables.numbers import to_numbers
from studies.tables.reading import read

_WANTED = Wanted(
    [*(Role(name, required=True) for name in ("lhs", "op", "rhs")), Role("std_all", "est_std", required=True)]
)


def path_weights(
    data: bytes,
    *,
    name: str,
    factors: Mapping[str, Sequence[str]],
    outcome: str | None = None,
    declared: Declarations | None = None,
) -> tuple[dict[str, float], Reading]:
    """From a parameters.csv: each group's sum of its factors' absolute standardised paths to the outcome.

    `factors` says which factors each group stands for. Other groups stand for the paper's factors, and
    get no weight if the model has none of them.
    """
    table = read(data, name=name, wanted=_WANTED, declared=declared)
    table.leave_out(table.by_role()["op"] != "~", "no regression")
    regressions = table.by_role()
    outcomes = list(regressions["lhs"].unique())
    if not outcomes:
        raise InputError(f"The model in {name} regresses nothing on its factors, so it gives no weights.")
    if outcome not in outcomes and (outcome or len(outcomes) > 1):
        raise InputError(
            f"Name the outcome whose paths are the weights. The model has {name_some(outcomes)}."
        )
    table.leave_out(regressions["lhs"] != (outcome or outcomes[0]), "another outcome")
    regressions = table.by_role()
    problem = (
        f"This path is given again, as for several groups. Choose the rows{how('keep_rows', 'HEADER=VALUE')}."
    )
    refuse_rows(regressions, regressions["rhs"].duplicated().to_numpy(), name, ["lhs", "rhs"], problem)
    sizes = to_numbers(regressions[["std_all"]], name=name, decimal=table.declared.decimal)["std_all"].abs()
    if unknown := list(regressions["rhs"][sizes.isna()]):
        table.notes.append(f"The paths from {name_some(unknown)} have no estimate, and count as 0.")
    paths = dict(zip(regressions["rhs"].str.casefold(), sizes.fillna(0), strict=True))
    available = f"The model has paths from {name_some(list(regressions['rhs']), 12)}."
    for group, named in factors.items():
        if group not in PAPER_WEIGHTS:
            raise InputError(f"There is no feature group “{group}”. Choose from: {', '.join(PAPER_WEIGHTS)}.")
        if unknown := [factor for factor in named if factor.casefold() not in paths]:
            raise InputError(f"No path to the outcome starts from {name_some(unknown)}. {available}")
    weights = {
        group: float(sum(paths.get(factor.casefold(), 0) for factor in named))
        for group, named in {**PAPER_FACTORS, **factors}.items()
    }
    if not any(weights.values()):
        raise InputError(f"Say which factors the feature groups stand for. {available}")
    return weights, Reading(table.account().kept())
