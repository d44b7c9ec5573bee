"""Arrays as the columns of a DataFrame."""

from collections.abc import Callable, Sequence
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from simsched.plan.arrays import Flags, Ints


def table(**columns: Any) -> pd.DataFrame:
    return pd.DataFrame(columns, copy=False)


def times(instants: Ints | Sequence[int], zone: ZoneInfo) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.asarray(instants, np.int64).view("M8[ms]"), tz="UTC", copy=False).tz_convert(zone)


def spans(milliseconds: Ints | Sequence[int]) -> np.ndarray:
    return np.asarray(milliseconds, np.int64).view("m8[ms]")


def texts(choices: Sequence[str | None], chosen: Ints) -> pd.api.extensions.ExtensionArray:
    """Rows share their strings, so a column of text costs no more than one of numbers."""
    return pd.array(choices, dtype="str").take(chosen)


def counts(values: Ints, missing: Flags) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(values.astype(np.int64), missing)


def worded(keys: Ints, words_for: Callable[[int], str | None]) -> pd.api.extensions.ExtensionArray:
    """Text for each row, made once for each distinct key. `words_for` is given one row that has the key."""
    chosen, distinct = pd.factorize(keys)
    example = np.empty(len(distinct), np.int64)
    example[chosen] = np.arange(len(keys))
    return texts([words_for(row) for row in example.tolist()], chosen)
