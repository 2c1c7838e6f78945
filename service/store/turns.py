"""How the threads of one worker wait for a write lock without crowding out the readers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

BRIEF_SECONDS = 1.0  # Any writer may wait this long. Under ordinary load none waits longer.
CROWDED_SECONDS = 0.05  # It is the wait in its place while no more writers may wait for long.


class Turns:
    def __init__(self, timeout_seconds: float, most_waiting_long: int) -> None:
        self.timeout = timeout_seconds
        self._long_waits = threading.Semaphore(most_waiting_long)
        self._queues: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def queue(self, name: str) -> threading.Lock:
        """Threads queue here for one name, which is fairer and cheaper than having each ask the database."""
        return self._queues.setdefault(name, threading.Lock())

    def first_wait(self) -> float:
        with self.long_wait() as has_room:
            return min(BRIEF_SECONDS, self.timeout / 2) if has_room else CROWDED_SECONDS

    @contextmanager
    def long_wait(self) -> Iterator[bool]:
        """Whether this thread may be one of the few that wait for the rest of the timeout."""
        has_room = self._long_waits.acquire(blocking=False)
        try:
            yield has_room
        finally:
            if has_room:
                self._long_waits.release()
