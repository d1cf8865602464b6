"""What the rating report says, as text for the template."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.inputs.responses import describe_left_out
from analysis.ratings.report.figures import MAX_ATTRIBUTES_SHOWN, differences_to_show
from analysis.ratings.stats.agreement import SPLITS
from analysis.ratings.stats.designs import Attribute, Ratings
from analysis.ratings.stats.estimates import RatingResults, needed_for
from analysis.ratings.tables.reading import UNNAMED_ATTRIBUTE
from analysis.reports.exclusions import Exclusions, exclusion_table
from analysis.reports.figures import Chart
from analysis.reports.pages import embedded, p_value, render_page, signed, software_in_words, thumbnail_url
from analysis.reports.tables import NO_VALUE, Cell, Table, estimate_cell
from analysis.stats.clustering import ALPHA
from cogsite.common.wording import counted, listed, name_some

MAIN_STATISTICS = {
    "icc_means": "ICC of the image means",
    "icc_single": "ICC of one rating",
    "alpha_ordinal": "Alpha, ordinal",
    "alpha_interval": "Alpha, interval",
    "split_half": "Split-half",
}
IMAGES_AT_EACH_END = 3
MAX_CARDS = 6

Row = Mapping[Any, Any]


def rating_page(
    ratings: Ratings,
    results: RatingResults,
    charts: Mapping[str, Chart],
    exclusions: Exclusions | None,
    *,
    title: str,
    target: float,
    thumbnails: Mapping[str, bytes],
    warnings: list[str],
    account: Mapping[str, Any],
) -> bytes:
    statistics = {attribute.name: results.statistics(attribute.name) for attribute in ratings.attributes}
    counts = {"rater": ratings.raters, "image": ratings.images, "attribute": len(statistics)}
    sample = [counted(count, noun) for noun, count in (counts | {"rating": ratings.count}).items()]
    figures = {name: embedded(chart) for name, chart in charts.items()}
    shown = ratings.attributes[:MAX_ATTRIBUTES_SHOWN]
    context = {
        "title": title,
        "simulated": ratings.simulated,
        "sample": sample,
        "sample_in_words": listed(sample),
        "headlines": [_conditions_headline(results.differences), _reliability_headline(statistics, target)],
        "findings": [_finding(*pair, target) for pair in statistics.items() if len(statistics) <= MAX_CARDS],
        "warnings": warnings,
        "exclusions": exclusions and _exclusions(exclusions, shown),
        "reliability_chart": figures.get("reliability"),
        "reliability": _reliability_table(results, statistics, target),
        "attributes": [
            _attribute(attribute, results, thumbnails)
            | {name: figures.get(f"{name}_{number}") for name in ("image_means", "conditions")}
            for number, attribute in enumerate(shown, start=1)
        ],
        "not_shown": len(statistics) > len(shown) and counted(len(statistics) - len(shown), "more attribute"),
        "left_out": ratings.left_out and describe_left_out(ratings.left_out),
        "complete": any(attribute.design.complete for attribute in ratings.attributes),
        "incomplete": not all(attribute.design.complete for attribute in ratings.attributes),
        "splits": str(SPLITS),
        "comparisons": len(results.differences) and counted(int(results.differences["p"].count()), "test"),
        "accounts": [account],
        "software": software_in_words(),
    }
    return render_page("reports/ratings.html", context)


def _reliability_headline(statistics: Mapping[str, Row], target: float) -> str:
    known = {name: row["icc_means"] for name, row in statistics.items() if not math.isnan(row["icc_means"])}
    if not known:
        return "These ratings cannot show how reliable the image means are."
    if len(statistics) == 1:
        (value,) = known.values()
        verdict = "which meets" if value >= target else "short of"
        if value < target <= round(value, 2):
            verdict = "just short of"
        return f"The image means have a reliability of {signed(value)}, {verdict} the target of {target:g}."
    reached = sum(value >= target for value in known.values())
    return f"The image means reach a reliability of {target:g} on {reached} of {len(statistics)} attributes."


def _conditions_headline(differences: pd.DataFrame) -> str:
    tested = differences.dropna(subset="p")
    if tested.empty:
        return ""
    best = tested.nsmallest(1, "p").to_dict("records")[0]
    if best["p_holm"] >= ALPHA:
        return "No two conditions clearly differ."
    about = "" if best["attribute"] == UNNAMED_ATTRIBUTE else f" on {name_some([best['attribute']])}"
    return (
        f"{'The clearest difference: ' if len(tested) > 1 else ''}“{best['condition']}” was rated "
        f"{abs(best['difference']):.2f} points {'higher' if best['difference'] > 0 else 'lower'} "
        f"than “{best['other']}”{about}."
    )


def _finding(name: str, row: Row, target: float) -> dict[str, str]:
    needed = row[needed_for(target)]
    if math.isnan(row["icc_single"]):
        verdict, direction = "Cannot be estimated", ""
    elif math.isnan(needed):
        verdict, direction = "No agreement beyond chance", "below"
    else:
        verdict = f"Reaching {target:g} takes {counted(int(needed), 'rater')} per image"
        direction = "above" if row["icc_means"] >= target else "below"
    return {
        "attribute": "" if name == UNNAMED_ATTRIBUTE else name,
        "value": estimate_cell(row["icc_means"]).text,
        "raters": _count(row["raters_per_image"]),
        "verdict": verdict,
        "direction": direction,
    }


def _count(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def _reliability_table(results: RatingResults, statistics: Mapping[str, Row], target: float) -> Table:
    counts = {"raters_per_image": "Raters per image", needed_for(target): f"Needed for {target:g}"}
    cells = {
        (row["attribute"], row["statistic"]): estimate_cell(
            row["value"], row["ci_low"], row["ci_high"], _count if row["statistic"] in counts else signed
        )
        for row in results.reliability.to_dict("records")
    }
    labels = MAIN_STATISTICS | counts
    if len(statistics) <= 3:
        rows = [(label, [cells[name, key] for name in statistics]) for key, label in labels.items()]
        return Table(["Statistic", *statistics], rows)
    rows = [(name, [cells[name, key] for key in labels]) for name in statistics]
    return Table(["Attribute", *labels.values()], rows)


def _attribute(
    attribute: Attribute, results: RatingResults, thumbnails: Mapping[str, bytes]
) -> dict[str, object]:
    means = results.means[results.means["attribute"] == attribute.name]
    means = means.sort_values("mean", ascending=False, kind="stable")
    ends = {
        "Highest": means.head(IMAGES_AT_EACH_END),
        "Lowest": means[IMAGES_AT_EACH_END:][::-1].head(IMAGES_AT_EACH_END),
    }
    differences, note = differences_to_show(results, attribute.name)
    rows = [
        (
            _pair(row),
            [
                Cell(f"{signed(row['mean'])}, {signed(row['other_mean'])}"),
                estimate_cell(row["difference"], row["ci_low"], row["ci_high"]),
                Cell(NO_VALUE if math.isnan(row["p"]) else p_value(row["p_holm"]).removeprefix("= ")),
            ],
        )
        for row in differences.to_dict("records")
    ]
    return {
        "name": "Image means" if attribute.name == UNNAMED_ATTRIBUTE else attribute.name,
        "scale": attribute.scale and "{:g} to {:g}".format(*attribute.scale),
        "ends": [
            (end, [_image(row, thumbnails.get(row["image"])) for row in images.to_dict("records")])
            for end, images in ends.items()
            if len(images)
        ],
        "differences": Table(["Conditions", "Means", "Difference", "Holm\N{NO-BREAK SPACE}p"], rows, note),
    }


def _pair(row: Row) -> str:
    return f"{row['condition']} \N{MINUS SIGN} {row['other']}"


def _image(row: Row, jpeg: bytes | None) -> dict[str, str]:
    in_set = row.get("set") and row.get("condition")
    return {
        "name": row["set" if in_set else "image"],
        "condition": row.get("condition", ""),
        "url": thumbnail_url(jpeg) if jpeg else "",
        "mean": signed(row["mean"]),
        "adjusted": estimate_cell(row["adjusted_mean"]).text,
        "n": f"{row['n']:,}",
    }


def _exclusions(exclusions: Exclusions, attributes: list[Attribute]) -> dict[str, object]:
    tables = []
    for attribute in attributes:
        rows = exclusions.table[exclusions.table["attribute"] == attribute.name]
        change = dict(zip(rows["result"], rows["change"], strict=True))
        rows = rows[rows["result"].isin([*MAIN_STATISTICS, "difference"])]
        labels = [MAIN_STATISTICS.get(row["result"]) or _pair(row) for row in rows.to_dict("records")]
        table = exclusion_table(rows.assign(label=labels), attribute.name)
        note = (
            f"Image means move by {change['image_mean_average_shift']:.2f} points on average, "
            f"and by {change['image_mean_largest_shift']:.2f} at most."
        )
        tables.append(Table(table.headings, table.rows, note))
    advice = "Excluding raters for disagreeing raises reliability by construction, so report both."
    return {"who": exclusions.who, "tables": tables, "advice": advice}
