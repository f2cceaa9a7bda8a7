"""Which option a file's answer column means. A wrong guess would shift every gold answer, so none is made."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from stumper._core.errors import InputError
from stumper._kinds.clips.formats.options import labelled

Notation = Literal["0-based", "1-based", "letter", "text"]


class GivenGold(NamedTuple):
    answer: str
    options: list[str]
    # Whether the file gives each option its letter, which `options` lack.
    lettered: bool = False


def _number(first: int) -> Callable[[GivenGold], int]:
    def read(given: GivenGold) -> int:
        match = re.fullmatch(r"(\d{1,2})(?:[.,]0+)?", given.answer)
        return int(match[1]) - first if match else -1

    return read


def _letter(given: GivenGold) -> int:
    match = re.fullmatch(r"\(?([a-j])[.)]?", given.answer.lower())
    return ord(match[1]) - ord("a") if match else _letter_and_text(given)


def _text(given: GivenGold) -> int:
    if given.lettered and re.fullmatch(r"[A-Ja-j]", given.answer):
        return -1
    if given.lettered and (place := _letter_and_text(given)) >= 0:
        return place
    for form in (str, str.casefold):
        if form(given.answer) in (forms := list(map(form, given.options))):
            return forms.index(form(given.answer))
    return _letter_and_text(given)


def _letter_and_text(given: GivenGold) -> int:
    """As in "B. A map", where the two must agree."""
    place, text = labelled(given.answer) or (len(given.options), "")
    return place if place < len(given.options) and _bare(text) == _bare(given.options[place]) else -1


def _bare(text: str) -> str:
    return text.casefold().removesuffix(".")


_READERS: dict[Notation, Callable[[GivenGold], int]] = {
    "0-based": _number(0),
    "1-based": _number(1),
    "letter": _letter,
    "text": _text,
}
MEANINGS: dict[Notation, str] = {
    "0-based": "an option's number, counted from 0",
    "1-based": "an option's number, counted from 1",
    "letter": "an option's letter",
    "text": "one of the options",
}


def checked(notation: str | None) -> Notation | None:
    if notation not in (None, *_READERS):
        raise InputError(f"answers must be {', '.join(_READERS)}, not {notation!r}")
    return notation


def index_of(given: GivenGold, notation: Notation) -> int | None:
    index = _READERS[notation](given)
    return index if 0 <= index < len(given.options) else None


def fits(rows: Sequence[GivenGold], notation: Notation) -> bool:
    """Whether it reads every row, but for a slip or two."""
    return sum(index_of(row, notation) is None for row in rows) <= len(rows) // 100


def notation_of(rows: Sequence[GivenGold], usual: Notation | None) -> Notation:
    """The notation that fits the most rows. `usual` is the format's own, and wins a tie."""
    read = {name: [index_of(row, name) for row in rows] for name in _READERS}
    misfits = {name: indices.count(None) for name, indices in read.items()}
    fewest = min(misfits.values())
    # A slip or two must not decide between two notations.
    slips = fewest + len(rows) // 100
    fitting = [name for name in read if misfits[name] <= slips and misfits[name] < len(rows)]
    # Letters or texts in place of the format's own notation cannot be a shifted count.
    if usual and misfits[usual] == len(rows) and fitting and set(fitting) <= {"letter", "text"}:
        usual = None
    if not fitting or (usual and misfits[usual] == fewest):
        return usual or "text"
    if usual or any(read[name] != read[fitting[0]] for name in fitting):
        named = list(dict.fromkeys([*filter(None, [usual]), *fitting]))
        raise InputError(
            f"its answers could be {' or '.join(named)}; "
            f"say which with {' or '.join(f'--answers {name}' for name in named)}"
        )
    return fitting[0]
