"""Adding cases to a stored table or model: atomically, once for each idempotency key, and several calls at a time."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, NotRequired

from service.base.limits import Budget, budget
from service.base.problems import Problem
from service.operations.repeating import earlier_receipt, reused_key
from service.operations.resolving import find
from service.operations.studying import Material, Student
from service.operations.writing import Identity, Outdated, Read, Write, WriteRequest, after_the_commit, identity
from service.probability.learning.cases import Cases
from service.probability.learning.estimation import NeedsTime
from service.probability.learning.lessons import Lesson
from service.probability.networks.sources import Reference
from service.probability.values.domains import Domain
from service.probability.values.scalars import Value, dumps, write_counts
from service.store.catalog import Catalog
from service.store.receipts import add_receipt, drop_expired_receipts
from service.store.revisions import MODEL, Draft, Revision
from service.store.snapshot import Snapshot
from service.store.transaction import Transaction

CAUSE = "learn"
MOST_GATHERED_CELLS = 2000  # A call with more takes too long for others to wait behind.


class Learned(Identity):
    cases: Value
    iterations: NotRequired[int]
    log_likelihood: NotRequired[float]
    notes: list[str]


class LearnedReply(NamedTuple):
    answer: Learned
    stored: Revision | None


@dataclass
class _Call:
    material: Material
    request: WriteRequest
    outcome: LearnedReply | BaseException | None = None  # It stays None if the call must be made on its own.


def domains(catalog: Catalog, kind: str, name: str) -> Mapping[str, Domain]:
    """Of the variables that a file of cases is to be read against."""
    snapshot = Snapshot(catalog, [Reference(name)])
    return Student(snapshot, find(snapshot, Reference(name), kind)).domains()


def learn(
    catalog: Catalog, kind: str, name: str, cases: Cases, unknown: str, worth: Fraction | None, request: WriteRequest
) -> LearnedReply:
    call = _Call(Material(cases, unknown, worth), request)
    is_small = len(cases) * len(cases.columns) <= MOST_GATHERED_CELLS
    if is_small and request.if_match is None and not request.if_none_match:
        alike = kind, name, request.author, request.message, request.keep
        catalog.gathering.run(alike, call, _Commit(Write(catalog, name, request), kind, is_small).run_for_all)
    if call.outcome is None:
        _Commit(Write(catalog, name, request), kind, is_small).run(lambda: [call])
    if isinstance(call.outcome, BaseException):
        raise call.outcome
    assert call.outcome, "A commit of its own leaves an outcome, or raises."
    return call.outcome


class _Studied(NamedTuple):
    """What is left of some calls, before it is committed."""

    before: Revision
    drafts: dict[str, Draft]
    outcomes: list[tuple[_Call, Lesson | LearnedReply | Problem | _Call]]  # A call stands for a repeat of that call.


class _Commit:
    """One revision, for all the calls that have gathered."""

    def __init__(self, write: Write, kind: str, is_small: bool) -> None:
        self.write, self.kind = write, kind
        # A table adds a few cases so quickly that it does so under the lock, and is then never overtaken.
        self.is_quick = is_small and kind != MODEL
        self.is_for_all = False

    def run_for_all(self, take: Callable[[], list[_Call]]) -> None:
        """It goes on if the leader's client leaves, since the others' may not have."""
        account, self.is_for_all = budget(), True
        try:
            with Budget(account.limits, account.memory):
                self.run(take)
        except Exception as error:
            calls = take()
            # Such a refusal has changed nothing, and may be the fault of one call alone.
            is_refusal = isinstance(error, Problem) and error.code not in ("unavailable", "busy")
            for call in calls if len(calls) == 1 or not is_refusal else ():
                call.outcome = call.outcome or error

    def run(self, take: Callable[[], list[_Call]]) -> None:
        outcomes = self.write.run(lambda read: self._prepare(read, take))
        for call, outcome in outcomes:
            call.outcome = outcome
        if any(call.request.key is not None for call, _ in outcomes):
            with after_the_commit():
                drop_expired_receipts(self.write.catalog)

    def _prepare(
        self, read: Read, take: Callable[[], list[_Call]]
    ) -> Callable[[Transaction], list[tuple[_Call, LearnedReply | Problem]]]:
        name = self.write.name
        snapshot = read([Reference(name)])
        before = find(snapshot, Reference(name), self.kind)
        if self.is_quick:
            snapshot.table(before)  # Reading a table that is not yet cached can be slow.
        studied = None if self.is_quick else self._study(snapshot, before, take())

        def finish(changes: Transaction) -> list[tuple[_Call, LearnedReply | Problem]]:
            current, locked = changes.current(name), changes.snapshot(())
            if current is None or current.kind != self.kind:
                raise Outdated()
            if studied is None:
                return self._commit(changes, self._study(locked, current, take()))
            taught = [call for call, outcome in studied.outcomes if isinstance(outcome, Lesson)]
            if current != before or any(earlier_receipt(locked, name, call.request) for call in taught):
                raise Outdated()
            return self._commit(changes, studied)

        return finish

    def _study(self, snapshot: Snapshot, before: Revision, calls: Sequence[_Call]) -> _Studied:
        student = Student(snapshot, before)
        first_with: dict[str | None, _Call] = {}
        studied = _Studied(before, {}, [])
        for call in calls:
            request = call.request
            try:
                if first := first_with.get(request.key):
                    if first.request.fingerprint != request.fingerprint:
                        raise reused_key()
                    studied.outcomes.append((call, first))
                elif repeated := self._repeat(snapshot, request):
                    studied.outcomes.append((call, repeated))
                else:
                    request.check(before)
                    with budget().separately():
                        studied.outcomes.append((call, student.learn(call.material, request.author, self.is_for_all)))
                    if request.key is not None:
                        first_with[request.key] = call
            except NeedsTime:
                continue  # It is left without an outcome, and so is made on its own.
            except Problem as problem:
                if problem.code in ("unavailable", "busy"):
                    raise
                studied.outcomes.append((call, problem))
        return studied._replace(drafts=student.drafts())

    def _repeat(self, snapshot: Snapshot, request: WriteRequest) -> LearnedReply | None:
        receipt = earlier_receipt(snapshot, self.write.name, request)
        if receipt is None:
            return None
        answer: Learned = json.loads(receipt.answer, parse_float=Decimal)
        stored = receipt.content and Revision(answer["name"], answer["kind"], answer["revision"], *receipt.content)
        return LearnedReply(answer, stored or None)

    def _commit(self, changes: Transaction, studied: _Studied) -> list[tuple[_Call, LearnedReply | Problem]]:
        stored, others = studied.before, dict(studied.drafts)
        if own := others.pop(stored.name, None):
            stored = self.write.commit(changes, own, CAUSE, always=True, along=others).revision
        replies: dict[int, LearnedReply | Problem] = {}
        for call, outcome in studied.outcomes:
            if isinstance(outcome, Lesson):
                outcome = LearnedReply(_answer(stored, call.material, outcome), stored)
                if call.request.key is not None:
                    add_receipt(changes, stored, call.request.key, call.request.fingerprint, dumps(outcome.answer))
            replies[id(call)] = replies[id(outcome)] if isinstance(outcome, _Call) else outcome
        return [(call, replies[id(call)]) for call, _ in studied.outcomes]


def _answer(stored: Revision, material: Material, lesson: Lesson) -> Learned:
    (cases,) = write_counts(lesson.cases)
    answer: Learned = {**identity(stored), "cases": cases, "notes": [*material.cases.notes, *lesson.notes]}
    if lesson.estimate:
        answer["iterations"], answer["log_likelihood"] = lesson.estimate.iterations, lesson.estimate.log_likelihood
    return answer
