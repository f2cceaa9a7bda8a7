from typing import Any, NamedTuple


class Problem(NamedTuple):
    """What is wrong with one row or cue, or with a whole file."""

    row: int | None
    reason: str
    left_out: bool = True


def as_json(problems: list[Problem], **shared: object) -> list[dict[str, Any]]:
    return [{**shared, **each._asdict()} for each in sorted(problems, key=lambda each: each.row or 0)]
