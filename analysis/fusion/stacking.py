"""Join data sets into one table under a mapping, on shared scales."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.datasets.attribute_table import AttributeTable, check_range
from analysis.fusion.matching import Match, complete_mapping
from analysis.fusion.stats.missing.normal import SINGULAR
from analysis.fusion.stats.results import Settings, Stack
from analysis.fusion.stats.syntax.model_text import name_key
from cogsite.common.wording import counted, flag, name_some
from cogsite.errors import InputError
from studies.stimuli.names import join_names

MIN_IMAGES = 10
MAX_ATTRIBUTES = 80


def stack_data_sets(
    data_sets: Sequence[AttributeTable], mapping: Sequence[Match] = (), settings: Settings | None = None
) -> Stack:
    """A shared attribute takes the range of the first data set that has it."""
    settings = settings or Settings()
    frames = {data_set.name: data_set.frame() for data_set in data_sets}
    images, image_matches = join_names(
        {data_set.name: data_set.images for data_set in data_sets if data_set.images},
        settings.image_names,
        separate=settings.separate_images,
        exact=settings.exact_names,
    )
    by_attribute: dict[str, list[tuple[Match, pd.Series]]] = {}
    left_out = {}
    for match in complete_mapping(data_sets, mapping):
        ratings = frames[match.data_set][match.column].dropna()
        if reason := _unusable(match, ratings):
            left_out[f"{match.column} ({match.data_set})"] = reason
        else:
            by_attribute.setdefault(match.attribute, []).append((match, ratings))
    columns: dict[str, dict[str, pd.Series]] = {name: {} for name in frames}
    ranges, guessed = {}, []
    for attribute, parts in by_attribute.items():
        ends, is_guess = _scale_ends(parts)
        if is_guess and not settings.standardise:
            guessed.append(attribute)
        for (match, ratings), own in zip(parts, ends, strict=True):
            ratings = _rescaled(sum(own) - ratings if match.reversed else ratings, own, ends[0])
            if settings.standardise:
                ratings = (ratings - ratings.mean()) / ratings.std()
            columns[match.data_set][attribute] = ratings
        ranges[attribute] = (-np.inf, np.inf) if settings.standardise else ends[0]
    sources = {}
    for name, own_columns in columns.items():
        if not own_columns:
            raise InputError(
                f"{name} has no usable attribute. Each must vary over at least {MIN_IMAGES} images."
            )
        source = pd.DataFrame(own_columns, frames[name].index)
        sources[name] = source.set_axis(images.get(name, source.index)).dropna(how="all")
    rows = pd.concat(sources.values())[list(by_attribute)]
    table = rows if rows.index.is_unique else rows.groupby(level=0, sort=False).mean()
    warnings = [f"{data_set.name}: {note}" for data_set in data_sets for note in data_set.notes]
    if guessed:
        warnings.append(
            f"{name_some(guessed)} had to be put on one scale by the lowest and highest values seen, because "
            "no range was declared. That can distort the result: give the ends of each scale."
        )
    return Stack(
        table=table,
        sources=sources,
        ranges=ranges,
        guessed_scales=guessed,
        auxiliary=[
            name for name, parts in by_attribute.items() if any(m.role == "auxiliary" for m, _ in parts)
        ],
        left_out=left_out,
        simulated=any(data_set.simulated for data_set in data_sets),
        warnings=[
            *warnings,
            *(_merging_warnings(rows.index) if len(table) < len(rows) else []),
            *image_matches.warnings(),
            *_direction_warnings([match for parts in by_attribute.values() for match, _ in parts]),
            *_simulation_warnings(data_sets),
        ],
        image_matches=image_matches,
    )


def check_analysable(table: pd.DataFrame) -> None:
    """Raise unless the attributes can have a proper correlation matrix."""
    rows, size = table.shape
    if not 2 <= size <= MAX_ATTRIBUTES:
        raise InputError(
            f"The analysis takes 2 to {MAX_ATTRIBUTES} attributes, and these data have {size}. "
            f"Leave some out where you match the attributes{flag('--map')}."
        )
    if rows <= size:
        raise InputError(
            f"{size} attributes need more than {size} images rated on them, and there are {rows}."
        )
    if flat := [name for name in table.columns if not _varies(table[name])]:
        raise InputError(f"{name_some(flat)} does not vary among the images used. Leave it out.")
    check_not_redundant(table)


def check_not_redundant(table: pd.DataFrame) -> None:
    complete = table.dropna()
    if len(complete) > table.shape[1] and all(_varies(complete[name]) for name in complete):
        scores = complete.to_numpy()
        scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
        # Not by BLAS, whose threads wait for each other on a busy machine.
        values, vectors = np.linalg.eigh(np.einsum("ij,ik->jk", scores, scores) / len(scores))
        if values[0] < SINGULAR:
            names = name_some(list(table.columns[np.abs(vectors[:, 0]) > 0.01]), 8)
            raise InputError(f"One of {names} is a copy or a sum of the others. Remove it, or leave it out.")


def _unusable(match: Match, ratings: pd.Series) -> str | None:
    if match.role == "left_out":
        return "The mapping leaves it out."
    if len(ratings) < MIN_IMAGES:
        return f"Fewer than {MIN_IMAGES} images were rated on it."
    return None if _varies(ratings) else "It is the same for every image."


def _varies(ratings: pd.Series) -> bool:
    values = ratings.to_numpy()
    return bool(np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=-np.inf))


def _scale_ends(parts: list[tuple[Match, pd.Series]]) -> tuple[list[tuple[float, float]], bool]:
    """The ends of each column's scale, and whether the result depends on a guess at them."""
    ends, declared = [], []
    for match, ratings in parts:
        if match.low is None or match.high is None:
            ends.append((float(ratings.min()), float(ratings.max())))
        else:
            check_range(ratings, match.low, match.high, where=f"“{match.column}” in {match.data_set}")
            ends.append((match.low, match.high))
            declared.append(ends[-1])
    if len(declared) == len(parts) or len(parts) == 1:
        return ends, False
    (low, lowest_high), (highest_low, high) = np.min(ends, axis=0), np.max(ends, axis=0)
    spreads = [ratings.std() for _, ratings in parts]
    beyond_a_declared_scale = any(own != (low, high) for own in declared)
    if beyond_a_declared_scale or highest_low > lowest_high or max(spreads) > 3 * min(spreads):
        return ends, True
    # Columns that look alike are taken to share a scale, so that real differences between them survive.
    return [(float(low), float(high))] * len(parts), any(match.reversed for match, _ in parts)


def _rescaled(ratings: pd.Series, own: tuple[float, float], shared: tuple[float, float]) -> pd.Series:
    if own == shared:
        return ratings
    return shared[0] + (ratings - own[0]) * (shared[1] - shared[0]) / (own[1] - own[0])


def _merging_warnings(images: pd.Index) -> list[str]:
    merged = images[images.duplicated()].unique().tolist()
    return [
        f"The data sets share {counted(len(merged), 'image name')} ({name_some(merged, 2)}). Each is one "
        "row, with the mean of any attribute rated twice. If these are different pictures, part them "
        f"under “Image names”{flag('--image-matches')}, or keep all images separate"
        f"{flag('--separate-images')}."
    ]


def _direction_warnings(used: list[Match]) -> list[str]:
    plain = {(match.attribute, name_key(match.column)): match for match in used if not match.reversed}
    return [
        f"“{match.column}” is reversed in {match.data_set} but not in {other.data_set}. That is right only "
        "if their scales run in opposite directions."
        for match in used
        if match.reversed and (other := plain.get((match.attribute, name_key(match.column))))
    ]


def _simulation_warnings(data_sets: Sequence[AttributeTable]) -> list[str]:
    simulated = [data_set.name for data_set in data_sets if data_set.simulated]
    if len(simulated) in (0, len(data_sets)):
        return []
    return [
        f"Real ratings are mixed with simulated ones ({name_some(simulated)}), so no result is a finding."
    ]
