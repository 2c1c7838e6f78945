"""From a question's body to its situation, and from an answer to its document."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from flask import Response, request

from service.api import preconditions
from service.api.access import Access
from service.api.context import catalog, service
from service.api.wire import json_response
from service.probability.events import evidence_of, findings
from service.probability.network import Network
from service.probability.problems import Problem, invalid, quoted
from service.probability.questions.situation import Answer, Situation
from service.probability.sources import notes_of
from service.probability.tables import grids
from service.store.catalog import Entry, Head, Reading
from service.store.updates import Update

Body = Mapping[str, Any]
_NONE: Any = {}


class Asked:
    """A question, with its source read and compiled. `more` are other tables that it names."""

    def __init__(
        self, body: Body, field: str = "source", more: Sequence[Entry] = (), reading: Reading | None = None
    ) -> None:
        self.body = body
        override = body.get("override", ())
        self.entries = [*body[field], *override, *more]
        self.reading = reading or Reading(catalog(), self.entries)
        define, do = body.get("define", _NONE), body.get("do", _NONE)
        self.network = self.reading.network(field, body[field], define, override, do)

    def situation(self, network: Network | None = None) -> Situation:
        """In its own network, or in a variant of it."""
        network = network or self.network
        given, soft = self.body.get("given"), self.body.get("soft")
        evidence = evidence_of(network, given, soft)
        pieces = partial(findings, network, given, soft)
        return Situation(network, evidence, self.body["exact"], self.body.get("discrete", False), pieces)

    def answer(self, answer: Answer) -> Answer:
        """Completed with its sources and notes."""
        notes = notes_of([*self.entries, answer.get("distribution")]) + answer.pop("notes", [])
        answer["sources"] = self.reading.sources()
        if notes:
            answer["notes"] = notes
        return answer


def distribution(
    body: Body, work_out: Callable[[Asked], Answer], field: str = "source", more: Sequence[Entry] = ()
) -> Answer | Response:
    """The answer to a question that gives a distribution, which is saved if the question asks for that."""

    def answered(reading: Reading | None) -> Answer:
        asked = Asked(body, field, more, reading)
        return asked.answer(work_out(asked))

    if "save_as" not in body:
        if body["replace"]:
            raise invalid("replace goes with save_as.", "replace")
        answer = answered(None)
        return answer | {"distribution": answer["distribution"].document(body["exact"])}
    service().gate.admit(request.environ, Access.WRITE)
    name, conditions = body["save_as"], preconditions.guard()

    def guard(current: Head | None) -> None:
        conditions(current)
        if current and not body["replace"]:
            detail = f"{quoted(name)} is already stored. Set replace to true to replace it."
            raise Problem("conflict", detail, "save_as")

    def storable(reading: Reading) -> Answer:
        answer = answered(reading)
        if missing := answer["distribution"].frame.missing_given():
            detail = f"A stored conditional needs a distribution for every combination, and {missing} is impossible."
            raise invalid(detail, "save_as")
        if notes := grids.notes_on_storing(answer["distribution"]):
            answer["notes"] = answer.get("notes", []) + notes
        return answer

    entries = [*body[field], *body.get("override", ()), *more]
    key, fingerprint = preconditions.idempotency(request.path)
    answer, head = Update(name, entries, storable, body["exact"], guard, key, fingerprint, request.path).apply(
        catalog()
    )
    return preconditions.tagged(json_response(answer), head)


def identity(head: Head) -> Answer:
    return {"name": head.name, "kind": head.kind, "revision": head.revision}
