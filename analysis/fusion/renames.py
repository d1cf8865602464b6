"""What two results call by different names: an attribute by its columns, a factor by its measures."""

import re
from collections.abc import Collection, Hashable, Mapping
from typing import Any

from analysis.fusion.stats.syntax.model_text import NAME, name_key

Summary = Mapping[str, Any]


def new_names(before: Summary, after: Summary) -> dict[str, str]:
    """From each name of the earlier result that the later one has changed, to its new name."""
    names = _paired(_columns(before), _columns(after))
    later = {factor: set(measures) for factor, measures in after["factors"].items()}
    # Twice, for factors that are measured by factors.
    for _ in range(2):
        earlier = {
            factor: {names.get(name, name) for name in measures}
            for factor, measures in before["factors"].items()
        }
        names |= _paired(earlier, later)
    changed = {old: new for old, new in names.items() if old != new}
    displaced = {*before["attributes"], *before["factors"]} & set(changed.values()) - set(names)
    return changed | {name: f"{name} (earlier)" for name in sorted(displaced)}


def with_names(summary: Summary, names: Mapping[str, str]) -> Summary:
    def new(name: str) -> str:
        return names.get(name, name)

    def estimates(key: str) -> list[Summary]:
        return [{**row, "lhs": new(row["lhs"]), "rhs": new(row["rhs"])} for row in summary[key]]

    return {
        **summary,
        "attributes": list(map(new, summary["attributes"])),
        "factors": {new(factor): list(map(new, measures)) for factor, measures in summary["factors"].items()},
        "model": re.sub(NAME, lambda found: new(found[0]), summary["model"] or ""),
        "unlinked": [{**pair, "factors": list(map(new, pair["factors"]))} for pair in summary["unlinked"]],
        "paths": estimates("paths"),
        "loadings": estimates("loadings"),
    }


def _columns(summary: Summary) -> dict[str, set[tuple[str, bool]]]:
    """Not by data set, which a corrected table may have replaced."""
    columns: dict[str, set[tuple[str, bool]]] = {}
    for match in summary.get("mapping", []):
        if match["role"] != "left_out":
            own = columns.setdefault(name_key(match["attribute"]), set())
            own.add((name_key(match["column"]), match["reversed"]))
    return {name: columns.get(name_key(name), {(name_key(name), False)}) for name in summary["attributes"]}


def _paired(
    old: Mapping[str, Collection[Hashable]], new: Mapping[str, Collection[Hashable]]
) -> dict[str, str]:
    """First those with the very same parts, then those with the same name, then those that share most."""
    likeness = []
    for one, parts in old.items():
        for other, other_parts in new.items():
            share = len({*parts} & {*other_parts}) / len({*parts, *other_parts})
            if share >= 0.5 or one == other:
                likeness.append((share == 1, one == other, share, one, other))
    pairs: dict[str, str] = {}
    for *_, one, other in sorted(likeness, reverse=True):
        if one not in pairs and other not in pairs.values():
            pairs[one] = other
    return {one: pairs[one] for one in old if one in pairs}
