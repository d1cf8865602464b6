"""Result tables as CSV."""

from math import isnan

import numpy as np
import pandas as pd

from cogsite.common.formula_escaping import guard_cell

FLOAT_FORMAT = "%.12g"


def csv_bytes(table: pd.DataFrame, *, simulated: bool) -> bytes:
    """UTF-8 CSV with a `simulated` column, so that a table passed on alone still says what it is."""
    marked = table.assign(simulated=str(simulated).lower())
    for column in table.select_dtypes(exclude="number"):
        marked[column] = table[column].map(str).map(guard_cell)
    # pandas is slower, as it asks of each number through several calls whether it is missing.
    for place, dtype in enumerate(marked.dtypes):
        if dtype == "float64":
            numbers = marked.iloc[:, place].tolist()
            texts = ["" if isnan(number) else FLOAT_FORMAT % number for number in numbers]
            marked.isetitem(place, np.array(texts, dtype=object))
    return marked.to_csv(index=False, float_format=FLOAT_FORMAT, lineterminator="\r\n").encode()
