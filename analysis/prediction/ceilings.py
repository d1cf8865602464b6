"""The noise ceiling: how closely a perfect predictor could follow means that carry their raters' noise."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from analysis.fusion.stats.syntax.model_text import name_key
from analysis.inputs.readings import Reading
from analysis.ratings.stats.designs import Design, select_ratings
from analysis.ratings.stats.estimates import reliability_of_means
from analysis.ratings.tables.reading import UNNAMED_ATTRIBUTE, read_ratings
from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.stimuli.names import Corrections, match_names
from studies.tables import Declarations

CEILING_COLUMNS = ["value", "ci_low", "ci_high"]


def ceilings_of(designs: Mapping[str, Design]) -> pd.DataFrame:
    """CEILING_COLUMNS by target: the square root of the reliability of the image means, if they have one."""
    reliability = pd.DataFrame(map(reliability_of_means, designs.values()), list(designs), CEILING_COLUMNS)
    return reliability.dropna(subset="value").clip(0, 1) ** 0.5


def noise_ceilings(
    data: bytes,
    *,
    name: str,
    targets: Collection[str],
    images: Collection[str],
    declared: Declarations | None = None,
    corrections: Corrections | None = None,
) -> tuple[pd.DataFrame, Reading]:
    """The ceilings of these images' means, from a table of single ratings.

    The table has a row per rating, under `rating` beside an `attribute`, or under the target's own name.
    """
    table = read_ratings(data, name=name, declared=declared, single=True)
    matches = match_names(table.rows["image"].unique(), images, corrections, shared=True)
    trained = table.rows.assign(image=table.rows["image"].map(matches.found)).dropna(subset="image")
    only = len(targets) == 1 and table.attributes == [UNNAMED_ATTRIBUTE]
    designs = {}
    for target in targets:
        meant = [each for each in table.attributes if only or name_key(each) == name_key(target)]
        if len(rows := trained[trained["attribute"].isin(meant)]):
            ratings = select_ratings(replace(table, rows=rows.assign(attribute=target)))
            designs[target] = ratings.attributes[0].design
    if not designs:
        raise InputError(
            f"{name} has no ratings of the training images on {name_some(list(targets))}. Name images as "
            "their files are named, and each rating's target in a column “attribute”."
        )
    return ceilings_of(designs), Reading(table.account.kept(), matches)
