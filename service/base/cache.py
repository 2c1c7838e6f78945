"""Remembering what is dear to work out, within a bound on memory."""

import threading
from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")


class Cache:
    """The least recently used goes first, once the estimated sizes pass a limit."""

    def __init__(self, size: int) -> None:
        self._items: LRUCache[Hashable, tuple[Any, int]] = LRUCache(size, getsizeof=itemgetter(1))
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T], size_of: Callable[[T], int]) -> T:
        with self._lock:
            if (item := self._items.get(key)) is not None:
                return item[0]
        value = make()
        size = size_of(value)
        if size <= self._items.maxsize:
            with self._lock:
                self._items[key] = value, size
        return value
