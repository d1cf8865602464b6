"""Sort the ratings of a table into one design for each attribute."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.inputs.responses import cluster_codes, naming_warnings
from analysis.ratings.tables.layouts import LONG
from analysis.ratings.tables.reading import UNANSWERED, UNNAMED_ATTRIBUTE, RatingTable
from analysis.stats.clustering import Floats, Ints, cross
from cogsite.common.wording import counted, name_some
from cogsite.errors import InputError


@dataclass(frozen=True)
class Design:
    """One attribute's ratings, at most one for each rater and image. Codes run from 0 without gaps."""

    image: Ints
    rater: Ints
    value: Floats

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Design":
        """From `image`, `rater` and `rating`. Codes follow their order. A rater's repeats are averaged."""
        cells = rows.groupby(["image", "rater"], as_index=False)[["rating"]].mean()
        image, rater = (np.unique(cells[column], return_inverse=True)[1] for column in ("image", "rater"))
        return cls(image, rater, cells["rating"].to_numpy())

    @cached_property
    def per_image(self) -> Ints:
        return np.bincount(self.image)

    @cached_property
    def per_rater(self) -> Ints:
        return np.bincount(self.rater)

    @cached_property
    def image_means(self) -> Floats:
        return np.bincount(self.image, self.value) / self.per_image

    @cached_property
    def rater_means(self) -> Floats:
        return np.bincount(self.rater, self.value) / self.per_rater

    @property
    def complete(self) -> bool:
        return len(self.value) == len(self.per_image) * len(self.per_rater)


@dataclass(frozen=True)
class Attribute:
    name: str
    design: Design
    images: pd.DataFrame
    """By image code: `image`, and `set` and `condition` where the table has them."""
    scale: tuple[float, float] | None


@dataclass(frozen=True)
class Ratings:
    attributes: list[Attribute]
    raters: int
    images: int
    count: int
    simulated: bool
    left_out: dict[str, int]
    warnings: list[str]


def select_ratings(read: RatingTable) -> Ratings:
    """Of a table that was read as single ratings."""
    table, name, left_out = read.rows, read.name, read.left_out
    rater, rater_names = _codes(table, "rater", name)
    image, images, warnings = _images(table, name)
    attribute, names = _codes(table, "attribute", name)
    by_attribute = table[["rating"]].assign(image=image, rater=rater).groupby(attribute)
    roles = {column.role for column in read.account.columns}
    unnamed = read.account.layout == LONG and "attribute" not in roles
    attributes = [
        _attribute(UNNAMED_ATTRIBUTE if unnamed else label, rows, images, read.scales.get(label))
        for label, (_, rows) in zip(names, by_attribute, strict=True)
    ]

    repeated = pd.Series(cross(cross(attribute, rater)[0], image)[0], table.index).duplicated()
    if repeated.any():
        warnings.append(
            f"A rater rated the same image and attribute again in {counted(int(repeated.sum()), 'row')}, "
            f"first on line {repeated.idxmax()}. Each rater's repeats were averaged into one rating, "
            "which makes a single rating look more reliable than it is."
        )
    if unanswered := left_out.get(UNANSWERED):
        warnings.append(f"{counted(unanswered, 'row')} with no rating had to be left out.")
    named = {"rater": rater_names, "attribute": names}
    named |= {str(column): list(table[column].unique()) for column in images}
    warnings += [warning for noun, values in named.items() for warning in naming_warnings(values, noun)]
    return Ratings(attributes, len(rater_names), len(images), len(table), read.simulated, left_out, warnings)


def _codes(table: pd.DataFrame, column: str, name: str) -> tuple[Ints, list[str]]:
    codes, names = cluster_codes(table, column, name)
    if codes is None:
        raise InputError(f'{name} has nothing in its column "{column}". Fill it in on every row.')
    return codes, names


def _images(table: pd.DataFrame, name: str) -> tuple[Ints, pd.DataFrame, list[str]]:
    """Each row's image, and the images. One name under two sets or conditions is two images."""
    named, names = _codes(table, "image", name)
    described = [column for column in ("set", "condition") if column in table and (table[column] != "").any()]
    key = named.astype(np.int64)
    for column in described:
        codes, values = pd.factorize(table[column], sort=True)
        key = key * len(values) + codes
    _, first_row, image = np.unique(key, return_index=True, return_inverse=True)
    images = table[["image", *described]].iloc[first_row].reset_index(drop=True)
    warnings = []
    if len(images) > len(names):
        shared = list(images["image"][images["image"].duplicated()].unique())
        warnings.append(
            f"Some image names occur under more than one {' or '.join(described)}: {name_some(shared)}. "
            "Each occurrence counts as an image of its own."
        )
    return image, images, warnings


def _attribute(
    attribute: str, rows: pd.DataFrame, images: pd.DataFrame, scale: tuple[float, float] | None
) -> Attribute:
    rated = images.iloc[np.unique(rows["image"])].reset_index(drop=True)
    return Attribute(attribute, Design.of(rows), rated, scale)
