"""A column of dates, as people write them, becomes numbers that rise with time."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa

from sentilab.arrays import Integers
from sentilab.data.spelling import MISSING, MISSING_AMONG_NUMBERS
from sentilab.data.strings import distinct
from sentilab.data.wording import shown
from sentilab.errors import SentilabError

NO_TIME = np.iinfo(np.int64).min
_NUMBER = re.compile(r"[-+]?\d{1,19}([.,]\d*)?(e[-+]?\d\d?)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)[-/. ] ?(\d\d?)[-/., ]+(?:\d{4}|\d\d)(?![\d:])")
_RUN_TOGETHER = re.compile(r"(\d\d?)(\d\d)((?:19|20)\d\d)")
# The zones that e-mail and Twitter write by name, in hours from UTC.
_ZONES = {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "CET": 1, "CEST": 2}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read_times(cells: pa.ChunkedArray, order: str | None, where: str) -> Integers:
    """Microseconds since 1970, or the column's own numbers, and NO_TIME for a gap. A time with no zone is in UTC."""
    values, indices = distinct(cells)
    gaps = MISSING | MISSING_AMONG_NUMBERS
    is_given = np.array([value.casefold() not in gaps for value in values], bool)
    given = [value for value, is_there in zip(values, is_given, strict=True) if is_there]
    times = np.full(len(values), NO_TIME)
    if all(map(_RUN_TOGETHER.fullmatch, given)):
        given = [_RUN_TOGETHER.sub(r"\1/\2/\3", value) for value in given]
    if all(map(_NUMBER.fullmatch, given)):
        numbers = np.array([value.replace(",", ".") for value in given], np.float64)
        is_whole = (numbers % 1 == 0).all() and (abs(numbers) < 2**62).all()
        times[is_given] = numbers if is_whole else np.unique(numbers, return_inverse=True)[1]
    else:
        times[is_given] = _dates(given, order, where)
    return times[indices]


def _dates(values: list[str], order: str | None, where: str) -> Integers:
    import pandas as pd

    times = pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce").as_unit("us").asi8.copy()
    places = np.flatnonzero(times == NO_TIME)
    others = [values[place] for place in places]
    order = _date_order(others, order, where)
    times[places] = [_date(value, order, where) for value in others]
    return np.asarray(times)


def _date_order(values: list[str], order: str | None, where: str) -> str:
    """The one order of day and month that fits every date."""
    pairs = {(int(found[1]), int(found[2])): value for value in values if (found := _DAY_AND_MONTH.search(value))}
    misfits = {
        name: [value for pair, value in pairs.items() if pair[month] > 12]
        for name, month in {"dmy": 1, "mdy": 0, "ymd": 1}.items()
    }
    fitting = [name for name in ([order] if order else ["dmy", "mdy"]) if not misfits[name]]
    if not fitting:
        if order:
            raise SentilabError(f"dataset.date_order={order} does not fit {shown(misfits[order][0])} in {where}.")
        raise SentilabError(
            f"The day comes first in {shown(misfits['mdy'][0])} but second in {shown(misfits['dmy'][0])}, "
            f"both in {where}. Write all dates one way."
        )
    if len(fitting) > 1 and (unclear := [value for (one, other), value in pairs.items() if one != other]):
        raise SentilabError(
            f"The day and the month of {shown(unclear[0])} in {where} could be either way round. "
            "Set dataset.date_order=dmy if the day comes first, or dataset.date_order=mdy if the month does."
        )
    return fitting[0]


def _date(value: str, order: str, where: str) -> int:
    from dateutil.parser import parse

    try:
        moment = parse(
            re.sub("[年月]", "-", value).replace("日", " "),
            default=datetime.min,
            dayfirst=order == "dmy" and bool(_DAY_AND_MONTH.search(value)),
            yearfirst=order == "ymd",
            tzinfos=lambda name, offset: 3600 * _ZONES.get(name, 0) if offset is None else offset,
        )
        if moment.year > datetime.min.year:
            return int((moment - _EPOCH) // timedelta(microseconds=1))
    except (ValueError, OverflowError):
        pass
    raise SentilabError(
        f"{shown(value)} in {where} is no date with a year. Write it as 2024-03-31 is written, or empty the cell."
    )
