"""The headers that make a write conditional or safe to repeat, and the ETags that they refer to."""

import json

from flask import Response, request
from werkzeug.datastructures import ETags

from service.api.http.access import Access
from service.api.http.context import service
from service.api.http.wire import json_body, json_response
from service.base.problems import invalid
from service.operations.deriving import Outcome
from service.operations.questions import Saving
from service.operations.writing import ANY_TAG, WriteRequest
from service.store.blobs import digest
from service.store.revisions import Revision

LONGEST_KEY = 255
IF_MATCH = {
    "name": "If-Match",
    "in": "header",
    "description": "Only if this is still the `ETag`.",
    "schema": {"type": "string"},
}
IF_NONE_MATCH = {
    "name": "If-None-Match",
    "in": "header",
    "description": "Only if this is not the `ETag`. With `*`, only if nothing has the name.",
    "schema": {"type": "string"},
}
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat within 24 hours gets the first answer, and counts once.",
    "schema": {"type": "string", "minLength": 1, "maxLength": LONGEST_KEY},
}
OF_SAVING = [
    header | {"description": f"With `save_as`, for that name. {header['description']}"}
    for header in (IDEMPOTENCY_KEY, IF_MATCH, IF_NONE_MATCH)
]


def conditional_write() -> WriteRequest:
    if_match = _tags(request.if_match) if "If-Match" in request.headers else None
    return WriteRequest(if_match, _tags(request.if_none_match))


def repeatable_write(origin: str = "") -> WriteRequest:
    """It also takes an idempotency key. `origin` tells apart the questions that can save to one name."""
    write, key = conditional_write(), request.headers.get("Idempotency-Key")
    if key is None:
        return WriteRequest(write.if_match, write.if_none_match, origin=origin)
    if not (1 <= len(key) <= LONGEST_KEY and key.isprintable()):
        raise invalid(f"An Idempotency-Key has 1 to {LONGEST_KEY} printable characters.")
    # Bodies that differ only in spacing and in the order of their keys are the same request.
    body = json.dumps(json_body(request), sort_keys=True, default=lambda number: [str(number)])
    return WriteRequest(write.if_match, write.if_none_match, key, digest((origin + body).encode()), origin)


def write_for(question: Saving) -> WriteRequest:
    """A question needs only a read key, unless it saves its answer."""
    if question.save_as is None:
        return WriteRequest()
    service().gate.admit(request.environ, Access.WRITE)
    return repeatable_write(request.path)


def _tags(header: ETags) -> frozenset[str]:
    """Weak tags count too, since a proxy that compresses an answer weakens its tag."""
    if header.star_tag:
        return frozenset([ANY_TAG])
    return frozenset(header.as_set(include_weak=True)) - {ANY_TAG}


def is_unchanged(revision: Revision) -> bool:
    return not _tags(request.if_none_match).isdisjoint([ANY_TAG, revision.tag])


def tagged(response: Response, revision: Revision | None) -> Response:
    if revision is not None:
        response.set_etag(revision.tag)
    return response


def outcome_response(outcome: Outcome) -> Response:
    return tagged(json_response(outcome.answer), outcome.stored)
