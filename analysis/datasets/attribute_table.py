"""A data set: an immutable table of images by attributes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from analysis.fusion.stats.syntax.model_text import name_key
from cogsite.errors import InputError


@dataclass(frozen=True)
class Attribute:
    name: str
    low: float
    high: float
    declared: bool
    """Whether low and high are the ends of its scale, and not merely of the values seen."""
    rated: int


class _Stored(msgspec.Struct):
    name: str
    images: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    # Little-endian doubles, row by row, which load ten times as fast as the rows of releases up to 0.2.0.
    values: bytes | list[list[float | None]]
    simulated: bool
    notes: tuple[str, ...]
    account: dict[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class AttributeTable:
    name: str
    images: tuple[str, ...]
    """Empty if the table does not name its images."""
    attributes: tuple[Attribute, ...]
    values: np.ndarray
    """(image, attribute), read-only, with NaN for what was not rated."""
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """What was done to the table in reading it."""
    account: dict[str, Any] | None = None
    """What was made of its file, as `Account.kept` gives it."""

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @classmethod
    def from_means(
        cls,
        name: str,
        means: Mapping[str, Mapping[str, float]] | pd.DataFrame,
        *,
        ranges: Mapping[str, Sequence[float]] | None = None,
        simulated: bool = False,
        notes: Sequence[str] = (),
    ) -> "AttributeTable":
        """From means by attribute and then by image. A frame with a RangeIndex has unnamed images."""
        table = pd.DataFrame(means, dtype=float).dropna(axis="columns", how="all")
        named = not isinstance(table.index, pd.RangeIndex)
        table = table.dropna(how="all")
        if table.empty:
            raise InputError(f"{name} holds no ratings.")
        keys = table.columns.map(name_key)
        if keys.has_duplicates:
            twice = table.columns[keys == keys[keys.duplicated()][0]]
            raise InputError(
                f"{name} has both “{twice[0]}” and “{twice[1]}”. Give them clearly different names."
            )
        declared = ranges or {}
        attributes = []
        for column in table.columns:
            ratings = table[column].dropna()
            low, high = declared.get(column, (ratings.min(), ratings.max()))
            if column in declared:
                check_range(ratings, low, high, where=f"“{column}” in {name}")
            attributes.append(Attribute(column, float(low), float(high), column in declared, len(ratings)))
        images = tuple(map(str, table.index)) if named else ()
        return cls(name, images, tuple(attributes), table.to_numpy(copy=True), simulated, tuple(notes))

    @classmethod
    def from_bytes(cls, content: bytes) -> "AttributeTable":
        stored = msgspec.json.decode(content, type=_Stored)
        cells = stored.values
        values = np.frombuffer(cells, "<f8") if isinstance(cells, bytes) else np.array(cells, dtype=float)
        data_set = cls(
            stored.name,
            stored.images,
            stored.attributes,
            values.reshape(-1, len(stored.attributes)),
            stored.simulated,
            stored.notes,
            stored.account,
        )
        # A model keeps a copy of each table, and knows its data sets by these very bytes.
        vars(data_set)["_encoded"] = content
        return data_set

    def with_scale(self, low: float, high: float) -> "AttributeTable":
        """With this range declared for every attribute that has none."""
        table, attributes = self.frame(), []
        for attribute in self.attributes:
            if not attribute.declared:
                check_range(table[attribute.name].dropna(), low, high, where=f"“{attribute.name}”")
                attribute = replace(attribute, low=low, high=high, declared=True)
            attributes.append(attribute)
        return replace(self, attributes=tuple(attributes))

    def to_bytes(self) -> bytes:
        return self._encoded

    @cached_property
    def _encoded(self) -> bytes:
        values = self.values.astype("<f8").tobytes()
        return msgspec.json.encode(self.preview(0) | {"images": self.images, "values": values})

    def preview(self, rows: int = 10) -> dict[str, Any]:
        """Its description and first rows as plain data, with None for gaps."""
        first = self.values[:rows]
        return {
            "name": self.name,
            "image_count": len(self.values),
            "simulated": self.simulated,
            "notes": list(self.notes),
            "account": self.account,
            "attributes": [asdict(attribute) for attribute in self.attributes],
            "images": list(self.images[:rows]),
            "values": np.where(np.isnan(first), np.array(None), first).tolist(),
        }

    def frame(self) -> pd.DataFrame:
        images = self.images or [f"{self.name} row {number + 1}" for number in range(len(self.values))]
        return pd.DataFrame(self.values, list(images), [attribute.name for attribute in self.attributes])


def check_range(ratings: pd.Series, low: float, high: float, *, where: str) -> None:
    if not (np.isfinite([low, high]).all() and low < high):
        raise InputError(f"The range of {where} must run from a lower number to a higher one.")
    # Averaging can leave a mean a rounding error beyond the end of its scale.
    slack = 1e-9 * (high - low)
    if len(outside := ratings[(ratings < low - slack) | (ratings > high + slack)]):
        raise InputError(
            f"{where} is {outside.iloc[0]:g} for the image “{outside.index[0]}”, outside its range of "
            f"{low:g} to {high:g}. Correct the range, or empty that cell if it stands for no answer."
        )


def attribute_name(text: str) -> str:
    name = re.sub(r"[^\w.]+", "_", text).strip("_.")
    return name if name[:1].isalpha() else f"x{name}"
