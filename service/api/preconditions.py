"""ETags, and writes that happen only if the revision is the expected one."""

import json

from flask import Response, request

from service.api.wire import json_body
from service.probability.problems import Problem, invalid, quoted
from service.store import codec
from service.store.catalog import Head
from service.store.changes import Guard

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
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
OF_SAVING = [
    header | {"description": f"With `save_as`, for that name. {header['description']}"}
    for header in (IDEMPOTENCY_KEY, IF_MATCH, IF_NONE_MATCH)
]


def idempotency(question: str = "") -> tuple[str | None, str]:
    """The request's key, and a digest that is the same for bodies that differ only in spacing and order of keys."""
    key = request.headers.get("Idempotency-Key")
    if key is None:
        return None, ""
    if not (1 <= len(key) <= 255 and key.isprintable()):
        raise invalid("An Idempotency-Key has 1 to 255 printable characters.")
    body = json.dumps(json_body(request), sort_keys=True, default=lambda number: [str(number)])
    return key, codec.digest((question + body).encode())


def etag(head: Head) -> str:
    return f"{head.revision}-{codec.digest((head.shape + head.state).encode())[:16]}"


def tagged(response: Response, head: Head) -> Response:
    response.set_etag(etag(head))
    return response


def guard() -> Guard:
    """The request's conditions, to be checked inside the transaction that writes."""
    must = request.if_match if "If-Match" in request.headers else None
    must_not = request.if_none_match

    def check(current: Head | None) -> None:
        if current is None:
            if must is not None:
                raise Problem("stale-revision", "If-Match expects a revision, and nothing has this name.")
        # Weak tags match too: a proxy that compresses an answer weakens its tag.
        elif (must is not None and not must.contains_weak(etag(current))) or must_not.contains_weak(etag(current)):
            raise Problem(
                "stale-revision",
                f"{quoted(current.name)} is at revision {current.revision}, which is not what was expected.",
            )

    return check
