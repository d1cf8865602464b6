"""What differs between two results, from their summary.json."""

from typing import Any

from analysis.fusion.renames import Summary, new_names, with_names

_COMPARED_INDICES = ("n", "chisq", "df", "cfi", "tli", "rmsea", "srmr", "aic", "bic", "verdict")


def compare(before: Summary, after: Summary) -> dict[str, Any]:
    """Two results side by side: other models on the same data, or the same model on more data.

    The earlier one goes by the later one's names. With each side's `mapping`, so do its attributes.
    """
    renamed = new_names(before, after)
    before = with_names(before, renamed)
    added, removed = {}, {}
    for key, names in (
        ("data_sets", [[data_set["name"] for data_set in side["data_sets"]] for side in (before, after)]),
        ("attributes", [before["attributes"], after["attributes"]]),
        ("factors", [list(before["factors"]), list(after["factors"])]),
        ("unlinked", [[sorted(pair["factors"]) for pair in side["unlinked"]] for side in (before, after)]),
    ):
        added[key] = [name for name in names[1] if name not in names[0]]
        removed[key] = [name for name in names[0] if name not in names[1]]
    old, new = _model_lines(before), _model_lines(after)
    added["model_lines"] = [line for key, line in new.items() if key not in old]
    removed["model_lines"] = [line for key, line in old.items() if key not in new]
    fits = [side["fit"] or {} for side in (before, after)]
    return {
        "simulated": before["simulated"] or after["simulated"],
        "since": before["title"],
        "renamed": renamed,
        "status": [before["status"], after["status"]],
        "images": [before["images"], after["images"]],
        "added": added,
        "removed": removed,
        "fit": [
            {"index": key, "before": fits[0].get(key), "after": fits[1].get(key)} for key in _COMPARED_INDICES
        ],
        # AIC and BIC rank models only if both describe the very same values.
        "same_values": all(fit.get("chisq") is not None for fit in fits)
        and _likelihood_basis(before) == _likelihood_basis(after),
        "paths": _changes(before["paths"], after["paths"]),
        "loadings": _changes(before["loadings"], after["loadings"]),
        "defined": _changes(*(_defined(side) for side in (before, after))),
    }


def in_words(changes: Summary) -> list[tuple[str, str]]:
    """A list of what `compare` found, apart from the estimates. Each entry may end in a line of a model."""
    added, removed, (fewer, more) = changes["added"], changes["removed"], changes["images"]
    lists = {
        "Data sets added": added["data_sets"],
        "Data sets no longer used": removed["data_sets"],
        "Images": [f"from {fewer:,} to {more:,}"] * (fewer != more),
        "Renamed": [f"{old} to {new}" for old, new in changes["renamed"].items()],
        "Attributes added": added["attributes"],
        "Attributes no longer in the data": removed["attributes"],
    }
    lines = [(f"{label}: {', '.join(names)}", "") for label, names in lists.items() if names]
    lines += [("Taken out:", line) for line in removed["model_lines"]]
    lines += [("Put in:", line) for line in added["model_lines"]]
    sides = zip(("earlier", "later"), changes["status"], strict=True)
    if failed := [(f"The {side} model gave no result.", "") for side, status in sides if status != "ok"]:
        return lines + failed
    for label, pairs in (("No longer unlinked", removed["unlinked"]), ("Now unlinked", added["unlinked"])):
        lines += [(f"{label}: {' and '.join(pair)}", "") for pair in pairs]
    indices = [
        f"{row['index'].upper()} went from {_index(row['before'])} to {_index(row['after'])}."
        for row in changes["fit"]
        if row["index"] in ("cfi", "rmsea") and (row["before"], row["after"]) != (None, None)
    ]
    return [*lines, (" ".join(indices) or "Neither model has fit indices.", "")]


def _index(value: float | None) -> str:
    return "unavailable" if value is None else f"{value:.3f}"


def _model_lines(summary: Summary) -> dict[tuple[str, ...], str]:
    lines = (" ".join(line.split()) for line in (summary["model"] or "").splitlines())
    return {_in_any_order(line): line for line in lines if line and not line.startswith("#")}


def _in_any_order(line: str) -> tuple[str, ...]:
    """The order of a line's terms means nothing, except that a factor's first attribute sets its scale."""
    left, _, right = line.replace(" ", "").rpartition("~")
    terms = right.split("+")
    fixed = 1 if left.endswith("=") else 0
    return left, *terms[:fixed], *sorted(terms[fixed:])


def _defined(summary: Summary) -> list[Summary]:
    """Results from before definitions were read have no such key."""
    return [row for row in summary.get("defined", []) if row["std_all"] is not None]


def _likelihood_basis(summary: Summary) -> tuple[int, float]:
    """The saturated model's log-likelihood depends on the values and on nothing else."""
    fit = summary["fit"]
    return fit["n"], round(fit["log_likelihood"] + fit["chisq"] / 2, 2)


def _changes(before: list[Summary], after: list[Summary]) -> list[dict[str, Any]]:
    old, new = ({(row["lhs"], row["rhs"]): row for row in side} for side in (before, after))
    changes = []
    for key in old | new:
        first, second = old.get(key), new.get(key)
        change = outside = None
        if first and second:
            change = second["std_all"] - first["std_all"]
            outside = not first["std_ci_low"] - 1e-6 <= second["std_all"] <= first["std_ci_high"] + 1e-6
        sides = {"before": first, "after": second, "change": change, "outside_earlier_interval": outside}
        changes.append({"lhs": key[0], "rhs": key[1], **sides})
    return changes
