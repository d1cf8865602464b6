"""Features that another program computed, as a table with a `file` column."""

from collections.abc import Iterable, Sequence

import numpy as np

from analysis.features.pictures import Picture
from analysis.inputs.readings import FILE, Reading
from cogsite.common.wording import flag, name_some
from cogsite.errors import InputError
from studies.stimuli.names import Corrections, match_names
from studies.tables import Declarations, Role, Wanted, clean_header
from studies.tables.doubts import numeric_columns
from studies.tables.numbers import to_numbers
from studies.tables.reading import read

_WANTED = Wanted([FILE, Role("feature", many=True)])


class SuppliedFeatures:
    def __init__(
        self,
        data: bytes,
        images: Iterable[str],
        *,
        name: str,
        declared: Declarations | None = None,
        corrections: Corrections | None = None,
    ) -> None:
        """`images` are the names of all the pictures whose features may be asked for."""
        with read(data, name=name, wanted=_WANTED, declared=declared) as table:
            if not (headers := numeric_columns(table, role="feature", naming="file")):
                raise InputError(f"{name} has no column of numbers beside “file”.")
            files = table.by_role()["file"]
            matches = match_names(files, images, corrections)
            pictured = files.map(matches.found).dropna()
            table.leave_out(~files.isin(matches.found), "names none of the images")
            if len(again := pictured[pictured.duplicated()]):
                raise InputError(f"{name}, line {again.index[0]}: “{again.iloc[0]}” has a second row.")
            values = to_numbers(table.cells[headers], name=name, decimal=table.declared.decimal)
            if (gaps := values.isna().any(axis="columns")).any():
                raise InputError(f"{name}, line {gaps.idxmax()}: a feature is missing. Fill in every cell.")
            self.account = table.account()
        self.name, self.columns = name, list(map(clean_header, headers))
        self.reading = Reading(self.account.kept(), matches)
        self._values = values.set_axis(self.columns, axis="columns").set_axis(list(pictured))

    def check_has(self, images: Iterable[str]) -> None:
        if lacking := [image for image in images if image not in self._values.index]:
            raise InputError(
                f"{self.name} needs one row for {name_some(lacking, 3)}, and has none that is surely theirs. "
                f"Add the rows, or join the names under “Image names”{flag('--image-matches')}."
            )

    def take(self, pictures: Sequence[Picture], columns: Sequence[str]) -> np.ndarray:
        if missing := [column for column in columns if column not in self.columns]:
            raise InputError(f"{self.name} lacks features that the predictor uses: {name_some(missing)}.")
        names = [picture.name for picture in pictures]
        self.check_has(names)
        return self._values.loc[names, list(columns)].to_numpy(np.float32)
