"""What a user may say about a data set, where its files leave that open."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from stumper._core.errors import InputError
from stumper._core.formats.tables import column_name
from stumper._kinds.clips.formats import gold

ROLES = ("id", "clip", "question", "options", "answer", "start", "end", "subtitles")
CLIP = "{clip}"


class Reading(NamedTuple):
    answers: gold.Notation | None = None
    # The column that has each role, as `column_name` writes it.
    columns: Mapping[str, str] = MappingProxyType({})
    # Where a clip's files are, such as {clip}/{clip}_video.mp4.
    media: Sequence[str] = ()


def reading_of(
    answers: str | None = None,
    columns: Mapping[str, str] | None = None,
    media: str | Sequence[str] | None = None,
) -> Reading:
    patterns = [media] if isinstance(media, str) else list(media or ())
    return Reading(gold.checked(answers), _checked_columns(columns or {}), tuple(map(_checked, patterns)))


def _checked_columns(columns: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(columns, Mapping):
        raise InputError('columns must be a mapping, such as {"clip": "videoID"}')
    checked = {}
    for role, heading in columns.items():
        if (name := column_name(str(role))) not in ROLES:
            raise InputError(f"--column takes {', '.join(ROLES)} before the =, not {role!r:.40}")
        if not isinstance(heading, str) or not column_name(heading):
            raise InputError(f"--column {name}= needs a column's name after the =")
        checked[name] = column_name(heading)
    return checked


def _checked(pattern: str) -> str:
    if not isinstance(pattern, str) or CLIP not in pattern:
        raise InputError(f"--media needs {CLIP} in it, as in '{CLIP}/{CLIP}_video.mp4', not {pattern!r:.80}")
    if set("{}*") & set(pattern.replace(CLIP, "")):
        raise InputError(f"--media takes no star, and no braces but {CLIP}; for any suffix, give none")
    return pattern
