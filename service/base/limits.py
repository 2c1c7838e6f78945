"""What one request may cost. Work is counted before it is done, and refused past a limit."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from time import monotonic, sleep, thread_time

from service.base.problems import Problem

MIB = 2**20
OPERATIONS_PER_SECOND = 1_000_000_000
BEYOND_ANY_LIMIT = 10**300  # A larger count is lowered to this, so that it fits in a double.


@dataclass(frozen=True)
class Limits:
    """Each field is also a setting: `max_entries` is `BAYESD_MAX_ENTRIES`."""

    max_body_bytes: int = 32 * MIB
    max_entries: int = 2_100_000
    max_tables: int = 10_000
    max_cases: int = 10_000
    max_nesting: int = 200
    max_expression_characters: int = 20_000
    max_exponent: int = 100_000
    max_exact_digits: int = 20_000
    max_operations: int = 40_000_000_000
    max_planning_steps: int = 4_000_000
    max_memory_bytes: int = 1024 * MIB


class Memory:
    """What the requests in one process share: the working memory, and the turn to run among long jobs."""

    def __init__(self) -> None:
        self.held = 0
        self.lock = threading.Lock()
        self.turn = threading.Lock()


class Abandoned(Exception):
    """The client has left. This is no `Problem`, since those may be caught, worked around and remembered."""


class Budget:
    """One request's account against the limits. Inside `with`, it is what `budget()` returns."""

    # Smaller claims are not worth a lock, and are never refused as busy.
    SMALL_BYTES = 8 * MIB
    # A long job claims a share of memory however little it needs, so that threads stay free for others.
    # A job is long once it is charged, or is foreseen to need, this many operations, or has computed for as long.
    LONG_OPERATIONS = 500_000_000
    LONG_SECONDS = LONG_OPERATIONS / OPERATIONS_PER_SECOND
    LONG_JOBS_AT_ONCE = 4
    # Long jobs take turns, so that a small request competes for the interpreter with only one of them.
    TURN_SECONDS = 0.05
    HANDOVER_SECONDS = 0.0005  # Without a pause, a job would take the turn again before the next one woke.
    # A request looks this often whether its client is still there, so a short one never does.
    LOOK_SECONDS = 0.1

    def __init__(self, limits: Limits, memory: Memory, has_left: Callable[[], bool] | None = None) -> None:
        self.has_left = has_left
        self.next_look = monotonic() + self.LOOK_SECONDS
        self.limits = limits
        self.memory = memory
        self.operations = 0.0
        self.planning_steps = 0
        self.retained = 0
        self.held = 0
        self.is_long = False
        self.is_finishing = False  # A write may have been committed, so it is too late to refuse the job as long.
        self.all_operations = 0.0  # It includes the jobs that were accounted for `separately`.
        self.has_turn = False
        self.end_of_turn = 0.0
        self.started = thread_time()
        self.next_timing = monotonic() + self.LONG_SECONDS

    def __enter__(self) -> "Budget":
        self.token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self.token)
        self._give_up_turn()
        if self.held:
            with self.memory.lock:
                self.memory.held -= self.held

    def allow(self, setting: str, size: float, what: str, advice: str = "") -> None:
        """Refuse a `size` above the limit named `setting`. `what` has a {} where the size goes."""
        limit = getattr(self.limits, setting)
        if size > limit:
            said = what.replace("{}", _figure(size))
            raise Problem("too-large", f"{said}; the limit is {limit:,} (BAYESD_{setting.upper()}). {advice}".strip())

    def allow_entries(self, count: float, what: str, advice: str = "") -> None:
        self.allow("max_entries", count, what + " would have {} entries", advice)

    def foresee(self, operations: float, what: str, advice: str = "") -> None:
        """Refuse at the start work that will be accounted for piece by piece."""
        self.allow("max_operations", self.operations + operations, what + " needs {} operations", advice)
        self.expect(operations)

    def expect(self, operations: float) -> None:
        """Count the job as long now, if so much more work would make it so. A guess will do: it is never too large."""
        if self.is_long or self.is_finishing:
            return
        if self.all_operations + operations > self.LONG_OPERATIONS or self._has_taken_long():
            self._hold(max(self.held, self.limits.max_memory_bytes // self.LONG_JOBS_AT_ONCE))
            self.is_long = True

    def _has_taken_long(self) -> bool:
        """It catches work that is charged too little. Only the processor's time counts, and not waiting."""
        now = monotonic()
        if now < self.next_timing:  # The processor's clock is dearer to read, and cannot run ahead of this one.
            return False
        seconds_left = self.LONG_SECONDS - (thread_time() - self.started)
        self.next_timing = now + seconds_left
        return seconds_left <= 0

    def spend(self, operations: float, memory: float, what: str, advice: str = "") -> None:
        """Account for work that is about to start, and its scratch memory. An operation is about a nanosecond."""
        self.stop_if_abandoned()
        memory += self.retained
        if memory > self.limits.max_memory_bytes or self.operations + operations > self.limits.max_operations:
            self.allow("max_memory_bytes", memory, what + " needs {} bytes of working memory", advice)
            self.foresee(operations, what, advice)
        self.expect(operations)
        self.operations += operations
        self.all_operations += operations
        if memory > max(self.held, self.SMALL_BYTES):
            self._hold(int(memory))
        if self.is_long and monotonic() > self.end_of_turn:
            self._await_turn()

    def _await_turn(self) -> None:
        """The wait is for one round at most, since the job that has the turn may be in a long step, or blocked."""
        if self.has_turn:
            self._give_up_turn()
            sleep(self.HANDOVER_SECONDS)
        self.has_turn = self.memory.turn.acquire(timeout=self.LONG_JOBS_AT_ONCE * self.TURN_SECONDS)
        self.end_of_turn = monotonic() + self.TURN_SECONDS

    def _give_up_turn(self) -> None:
        if self.has_turn:
            self.has_turn = False
            self.memory.turn.release()

    def stop_if_abandoned(self) -> None:
        """Each charge calls this. So should a long loop that was charged for in advance."""
        if self.has_left and monotonic() > self.next_look:
            if self.has_left():
                raise Abandoned()
            self.next_look = monotonic() + self.LOOK_SECONDS

    def retain(self, memory: int, what: str, advice: str = "") -> None:
        """Account for memory that stays in use until the request ends, and so adds up."""
        self.spend(0, memory, f"With all that came before it, {what[0].lower()}{what[1:]}", advice)
        self.retained += memory

    @contextmanager
    def attempt(self, operations: float) -> Iterator[None]:
        """For work that can be done without: it is abandoned silently if it needs more than `operations`."""
        limits, retained = self.limits, self.retained
        allowed = int(min(self.operations + operations, limits.max_operations))
        self.limits = replace(limits, max_operations=allowed)
        try:
            yield
        except Problem as problem:
            if problem.code != "too-large":
                raise
            self.retained = retained
        finally:
            self.limits = limits

    @contextmanager
    def separately(self) -> Iterator[None]:
        """For one of several jobs that leave nothing behind, so that each has the whole of the limits."""
        before = self.operations, self.planning_steps, self.retained
        self.operations = self.planning_steps = self.retained = 0
        self.is_finishing = False
        try:
            yield
            self.is_finishing = True
        finally:
            self.operations, self.planning_steps, self.retained = before

    def _hold(self, size: int) -> None:
        with self.memory.lock:
            others = self.memory.held - self.held
            if others + size > self.limits.max_memory_bytes:
                raise Problem("busy", "Other large requests are using the working memory. Try again shortly.")
            self.memory.held, self.held = others + size, size


_current: ContextVar[Budget] = ContextVar("budget")


def budget() -> Budget:
    """The running request's budget; outside a request, a fresh one with the default limits."""
    return _current.get(None) or Budget(Limits(), Memory())


def _figure(size: float) -> str:
    if size == math.inf:
        return "more than 1e308"
    return f"{int(size):,}" if size < 1e18 else f"about 1e{math.log10(size):.0f}"
