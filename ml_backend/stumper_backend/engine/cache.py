from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

# Makes a heap of tiny values count for something.
_OVERHEAD = 1024


def _size(value: Any) -> int:
    # Pillow keeps four bytes a pixel.
    return _OVERHEAD + int(value.nbytes if hasattr(value, "nbytes") else 4 * value.width * value.height)


class Cache:
    """Tensors or images, bounded in bytes. The least recently used go first. For one thread."""

    def __init__(self, limit: int) -> None:
        self.limit, self.used = limit, 0
        self._values: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get(self, key: Hashable) -> Any:
        if key not in self._values:
            return None
        self._values.move_to_end(key)
        return self._values[key][0]

    def put(self, key: Hashable, value: Any) -> None:
        if key not in self._values and (size := _size(value)) <= self.limit:
            self.trim(self.limit - size)
            self._values[key] = (value, size)
            self.used += size

    def trim(self, most: int) -> None:
        while self.used > most:
            _, (_, size) = self._values.popitem(last=False)
            self.used -= size

    def drop(self, unwanted: Callable[[Any], bool]) -> None:
        for key in list(filter(unwanted, self._values)):
            self.used -= self._values.pop(key)[1]
