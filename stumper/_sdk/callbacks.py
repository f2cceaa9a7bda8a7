"""How long calls tell their caller what is going on."""

from collections.abc import Callable
from typing import Any

# Called with the count done and the total.
Progress = Callable[[int, int], None]
# Called with a job, or a model's run, as it stands.
Watcher = Callable[[dict[str, Any]], None]


def silent(*news: object) -> None:
    pass
