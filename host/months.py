"""Monthly series printed as a calendar: a row for each year, and a column for each month."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from .cells import MONTH
from .tables import Table

VALUE = "value"


def unfolded(table: Table) -> Table:
    """A calendar as one column, oldest first, or any other table as it is.

    Months before the first value and after the last are left out, and so are yearly totals.
    """
    months = [name for name in table.kinds if re.fullmatch(MONTH, name, re.IGNORECASE)]
    if [name[:3].lower() for name in months] != re.findall(r"\w{3}", MONTH):
        return table
    years = table.cells[months].iloc[table.sequences(None)[0]]
    values = pd.Series(years.to_numpy().ravel(), years.index.repeat(len(months)))
    known = np.flatnonzero(values.notna())
    cells = values.iloc[known[0] : known[-1] + 1].to_frame(VALUE)
    return replace(table, cells=cells, kinds={VALUE: "number"})
