"""From a table of ratings to its result files. The admin and the command both call this."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.ratings.report.figures import rating_charts
from analysis.ratings.report.page import MAIN_STATISTICS, rating_page
from analysis.ratings.stats.designs import Ratings, select_ratings
from analysis.ratings.stats.estimates import SPLIT_SEED, RatingResults, estimate_ratings
from analysis.ratings.tables.reading import read_ratings
from analysis.reports.exclusions import Exclusions, side_by_side, with_exclusions
from analysis.reports.figures import font_warnings
from analysis.reports.result_files import result_files
from cogsite.errors import InputError
from studies.tables import Declarations, clean_cell, header_key

DEFAULT_TARGET = 0.8


def analyse_ratings(
    data: bytes,
    *,
    name: str,
    title: str,
    thumbnails: Mapping[str, bytes] | None = None,
    target: float = DEFAULT_TARGET,
    block: int | None = None,
    decimal: str | None = None,
    columns: Mapping[str, str] | None = None,
    declared: Declarations | None = None,
) -> dict[str, bytes]:
    """Return the tables, figures, `summary.json` and `report.html` by file name.

    `name` is what error messages call the table, `thumbnails` maps image names to JPEGs, `target` is the
    reliability to aim for, `block` keeps that block's rows only, `decimal` is "point" or "comma", and
    `columns` gives the table's own headers for "image", "rater" or "rating". `declared` says more about
    how to read it. Raises InputError for a table that cannot be read safely or has no usable ratings.
    """
    if not 0 < target < 1:
        raise InputError("The target reliability must be between 0 and 1, such as 0.8.")
    declared = _with_columns(declared or Declarations(), columns or {}, decimal)
    table = read_ratings(data, name=name, declared=declared, single=True, block=block)
    ratings, account = select_ratings(table), table.account.kept()
    results = estimate_ratings(ratings, target=target)
    tables = {"reliability": results.reliability, "image_means": results.means}
    if len(results.differences):
        tables["conditions"] = results.differences

    exclusions = None
    if readmitted := table.with_excluded():
        everyone = select_ratings(readmitted)
        unscreened = estimate_ratings(everyone, target=target)
        tables["image_means"] = _beside_means_with_excluded(results.means, unscreened.means)
        compared = side_by_side(_main_results(results), _main_results(unscreened))
        moved = _movement(tables["image_means"])
        exclusions = Exclusions(everyone.raters - ratings.raters, pd.concat([compared, moved]))

    charts = rating_charts(ratings, results, target=target)
    labels = [*results.reliability["attribute"], *results.differences[["condition", "other"]].to_numpy().flat]
    warnings = ratings.warnings + results.warnings + font_warnings(labels)
    # Names are looked up in the form that the table reader gives them.
    pictures = {clean_cell(image): jpeg for image, jpeg in (thumbnails or {}).items()}
    page = rating_page(
        ratings,
        results,
        charts,
        exclusions,
        title=title,
        target=target,
        thumbnails=pictures,
        warnings=warnings,
        account=account,
    )
    summary = _summary(ratings, results, target, warnings) | {"tables": [account]}
    tables, summary = with_exclusions(tables, summary, exclusions)
    return result_files(page, tables, charts, summary, simulated=ratings.simulated)


def _with_columns(declared: Declarations, columns: Mapping[str, str], decimal: str | None) -> Declarations:
    if len(set(map(header_key, columns.values()))) < len(columns):
        raise InputError("The image, the rater and the rating must come from different columns.")
    roles = {**declared.roles, **{header: role for role, header in columns.items()}}
    return replace(declared, roles=roles, decimal=decimal or declared.decimal)


def _main_results(results: RatingResults) -> pd.DataFrame:
    reliability = results.reliability[results.reliability["statistic"].isin(MAIN_STATISTICS)]
    parts = [reliability.assign(result=reliability["statistic"], condition="", other="")]
    if len(results.differences):
        parts.append(results.differences.assign(result="difference", value=results.differences["difference"]))
    return pd.concat(parts)[["attribute", "result", "condition", "other", "value", "ci_low", "ci_high"]]


def _beside_means_with_excluded(means: pd.DataFrame, unscreened: pd.DataFrame) -> pd.DataFrame:
    keys = [column for column in ("image", "attribute", "set", "condition") if column in means]
    other = unscreened[keys].assign(mean_with_excluded=unscreened["mean"])
    return means.merge(other, how="left", on=keys)


def _movement(means: pd.DataFrame) -> pd.DataFrame:
    """How far the image means move, in either direction, when the excluded are put back."""
    shift = (means["mean_with_excluded"] - means["mean"]).abs().groupby(means["attribute"], sort=False)
    parts = {"image_mean_average_shift": shift.mean(), "image_mean_largest_shift": shift.max()}
    return pd.concat(
        part.reset_index(name="change").assign(result=result, condition="", other="")
        for result, part in parts.items()
    )


def _summary(
    ratings: Ratings, results: RatingResults, target: float, warnings: list[str]
) -> dict[str, object]:
    reliability = {
        attribute.name: {
            statistic: value if np.isfinite(value) else None
            for statistic, value in results.statistics(attribute.name).items()
        }
        for attribute in ratings.attributes
    }
    return {
        "participants": ratings.raters,
        "images": ratings.images,
        "attributes": list(reliability),
        "ratings": ratings.count,
        "left_out": ratings.left_out,
        "target": target,
        "seed": SPLIT_SEED,
        "reliability": reliability,
        "warnings": warnings,
    }
