"""A question's time span, as people and data sets write it."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from stumper._core.errors import InputError
from stumper._core.formats.tables import first_of, text_of

_UNITS = ("", "_time", "_s", "_sec", "_seconds", "_(s)", "_(sec)", "_(seconds)", "_[s]")
_STARTS = [name + unit for name in ("start", "begin") for unit in _UNITS]
_ENDS = [name + unit for name in ("end", "stop") for unit in _UNITS]
COLUMNS = ("ts", *_STARTS, *_ENDS)
_TIME = re.compile(
    r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,6}(?:[.,]\d*)?|\.\d+|\d(?:\.\d+)?[eE][+-]?\d\d?) ?s?"
)
_LIKE_A_TIME = re.compile(r"(?<![a-z])(start|begin|end|stop|from|to|time|timestamps?|span)(?![a-z])")


def doubt(columns: Collection[str]) -> str:
    """What to say when a table may hold a time span that is not read."""
    start, end = first_of(columns, _STARTS), first_of(columns, _ENDS)
    unread = [name for name in columns if name not in COLUMNS and _LIKE_A_TIME.search(name)]
    if "ts" in columns or (start and end) or not (start or end or unread):
        return ""
    lacking = " or ".join(name for name, column in (("start", start), ("end", end)) if not column)
    hint = f"; {', '.join(unread)} is not read as a time" if unread else ""
    return f"it has no column named {lacking}, so the clip's own is used{hint}"


def span_of(row: Mapping[str, Any], named: Mapping[str, str]) -> tuple[float, float | None, str]:
    """The start and the end in seconds, and a note. With no end, it runs to the clip's.

    `named` has the columns that the user calls `start` and `end`.
    """
    row = {**row, **{role: row.get(name) for role, name in named.items()}} if named else row
    if isinstance(both := None if named else row.get("ts"), list):
        written = [text_of(part) or "NaN" for part in both]
    elif text := text_of(both):
        # How2QA writes [7.2:18.0].
        between = r", ?" if "," in text else ":"
        written = re.split(between, text[1:-1]) if text[0] + text[-1] == "[]" else re.split("[-\u2013]", text)
    else:
        written = [text_of(row.get(first_of(row, names) or "")) for names in (_STARTS, _ENDS)]
    if len(written) != 2:
        raise InputError(f"the time span should look like 1.5-8, not {both!r:.40}")
    if any(text.strip().lower() == "nan" for text in written):
        return 0, None, "its time span is NaN, so the whole clip is used"
    start, end = (seconds_of(text.strip()) for text in written)
    if end is not None and end < (start or 0):
        raise InputError(f"its time span ends at {end:g} s, before it starts at {start:g} s")
    if end == (start or 0):
        return max(0, end - 0.5), end + 0.5, "its time span has no length, so the second around it is used"
    return start or 0, end, ""


def seconds_of(text: str) -> float | None:
    if not text:
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"the time {text} could be {text.replace(',', '.')} or {text.replace(',', '')} s")
    if (match := _TIME.fullmatch(text)) is None:
        raise InputError(f"a time should be seconds, or like 0:01:02.5, not {text!r:.40}")
    return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + float(match[3].replace(",", "."))
