"""Monthly series printed as a calendar: a row for each year, and a column for each month."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from bitpond.host.tables.cells import MONTH
from bitpond.host.tables.table import Table


def unfolded(table: Table) -> Table:
    """A calendar as one column named `value`, oldest first, or any other table as it is.

    Months before the first value and after the last are left out, and so are yearly totals.
    """
    months = [name for name in table.kinds if re.fullmatch(MONTH, name, re.IGNORECASE)]
    if [name[:3].lower() for name in months] != re.findall(r"\w{3}", MONTH):
        return table
    first, values = next(iter(table.kinds)), table.numbers(months, gaps=True)
    years = np.arange(len(table)) if first in months else table.values(first)
    order = np.argsort(years, kind="stable")
    cells = pd.Series(values[order].ravel(), table.cells.index[order].repeat(len(months)))
    cells = cells[cells.ffill().notna() & cells.bfill().notna()].to_frame("value")
    form = table.form | {"format": "calendar of years by months"}
    return (
        replace(table, cells=cells, kinds={"value": "number"}, form=form) if len(cells) else table
    )
