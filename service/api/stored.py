"""Storing, reading, listing and deleting: the same calls for each of the three kinds."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson
from flask import Response, request
from marshmallow import ValidationError

from service.api import examples, files, preconditions
from service.api.access import Access
from service.api.asking import Body, identity
from service.api.context import catalog
from service.api.preconditions import IF_MATCH, IF_NONE_MATCH, tagged
from service.api.routing import Blueprint
from service.api.schemas import answers, fields, tables
from service.api.wire import json_response
from service.probability.problems import Problem, invalid
from service.probability.questions.situation import Answer
from service.probability.sources import Model, Reference
from service.probability.tables import grids
from service.probability.tables.table import Table, allow_rows
from service.store import changes
from service.store.catalog import CONDITIONAL, DISTRIBUTION, KINDS, MODEL, Head, Reading, revisions_by_name

EXAMPLES: dict[str, tuple[str, Any]] = {
    DISTRIBUTION: ("disease", examples.DISEASE),
    CONDITIONAL: ("test", examples.TEST),
    MODEL: ("screening", {"tables": examples.SCREENING}),
}


class Page(fields.Strict):
    limit = fields.query_whole("Items in a page.", 1, 1000, load_default=100)
    cursor = fields.text("The `next` of the page before.")


class Search(Page):
    q = fields.text("Part of a name, in either case.")


class Pruning(fields.Strict):
    keep = fields.query_whole("How many of the newest to keep.", 1, 10**9, required=True)


def name_parameter(kind: str, at_revision: bool = False) -> dict[str, Any]:
    pattern = fields.REFERENCE if at_revision else fields.NAME
    return {
        "name": "name",
        "in": "path",
        "description": "`name`, or `name@revision`." if at_revision else fields.NAME_RULE,
        "schema": {"type": "string", "pattern": f"^{pattern}$"},
        "example": EXAMPLES[kind][0],
    }


def look_up(kind: str, reference: str) -> tuple[Reading, Head]:
    try:
        parsed = fields.a_reference(reference)
    except ValidationError as error:
        raise Problem("not-found", error.messages[0]) from None
    reading = Reading(catalog(), [parsed])
    return reading, reading.head(parsed, kind)


def receipt(written: changes.Written, notes: Sequence[str]) -> Response:
    document = identity(written.head) | written.summary | {"notes": notes}
    response = tagged(json_response(document, 201 if written.created else 200), written.head)
    if written.created:
        response.location = request.script_root + request.path
    return response


def table_document(table: Table, exact: bool) -> Answer:
    """With all that makes it the same content when it is read back."""
    return table.document(exact) | ({"rounded": True} if table.is_rounded else {})


def _model_document(reading: Reading, head: Head, exact: bool) -> Answer:
    model, fixed = reading.model(head), reading.fixed_by(head)
    inline = [entry.frame for entry in model.tables if isinstance(entry, Table)]
    allow_rows(sum(map(len, inline)), 4, "The model", "Read its tables one at a time, or export it as a file.")

    def entry_document(entry: Table | Reference) -> Any:
        if isinstance(entry, Table):
            return table_document(entry, exact)
        return {"table": str(entry), "rename": dict(entry.rename)} if entry.rename else str(entry)

    optional = {"define": model.define, "labels": model.labels, "description": model.description}
    return {
        "tables": list(map(entry_document, model.tables)),
        **{name: value for name, value in optional.items() if value},
        "sources": revisions_by_name(fixed.values()),
        "graph": {name: part.given for part in reading.model_parts(model, fixed) for name in part.variables},
    }


def _time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _revision(row: Any) -> Answer:
    return {"revision": row.revision, "created_at": _time(row.created_at), "cause": row.cause}


def _page(rows: Sequence[Any], limit: int, item: Callable[[Any], Answer]) -> Answer:
    """From one row more than fits, if there is one. A cursor is the key of the last item."""
    return {"items": list(map(item, rows[:limit])), "next": str(rows[limit - 1][0]) if len(rows) > limit else None}


def blueprint_for(kind: str) -> Blueprint:
    blueprint = Blueprint(f"{kind}s", __name__, url_prefix=f"/v1/{kind}s", description=f"Stored {kind}s.")
    title, name = kind.title(), name_parameter(kind)
    schema = tables.Model if kind == MODEL else tables.Table
    reader: Any = tables.OrCopy(schema())

    def endpoint(method: str, path: str, operation: str, **options: Any) -> Any:
        access = Access.READ if method == "GET" else Access.WRITE
        return blueprint.endpoint(method, path, operation, access=access, kind=kind, **options)

    @endpoint("GET", "", f"list{title}s", query=Search, answer=answers.Listing)
    def search(query: Body) -> Answer:
        """List {kind}s by name"""
        rows = catalog().page(kind, query.get("q", ""), query.get("cursor", ""), query["limit"] + 1)

        def item(row: Any) -> Answer:
            head = {"name": row.name, "kind": kind, "revision": row.revision}
            return head | orjson.loads(row.summary) | {"updated_at": _time(row.created_at)}

        return _page(rows, query["limit"], item)

    @endpoint(
        "PUT",
        "/<name>",
        f"put{title}",
        query=files.upload_options(kind),
        body=schema,
        other_body=tables.Copy,
        example=EXAMPLES[kind][1],
        files=files.uploads(kind),
        answer=answers.Receipt,
        statuses=[200, 201],
        errors=[404, 409, 412],
        parameters=[name, IF_MATCH, IF_NONE_MATCH],
    )
    def put(name: str, query: Body) -> Response:
        """Store a {kind}, from JSON or a file

        Each change is a new revision, and the same content again changes nothing.
        """
        fields.a_name(name)
        content: Table | Model | Reference = files.read(kind, query, reader)
        if isinstance(content, Reference):
            return receipt(changes.copy(catalog(), name, kind, content, preconditions.guard()), [])
        if isinstance(content, Table) and bool(content.given) != (kind == CONDITIONAL):
            other, having = (CONDITIONAL, "with") if content.given else (DISTRIBUTION, "without")
            raise invalid(f"A table {having} given variables is a {other}: put it at /v1/{other}s/{name}.", "given")
        entries = content.tables if isinstance(content, Model) else [content]
        notes = [note for entry in entries if isinstance(entry, Table) for note in grids.notes_on_storing(entry)]
        return receipt(changes.put(catalog(), name, content, "put", preconditions.guard()), [*content.notes, *notes])

    @endpoint(
        "GET",
        "/<name>",
        f"get{title}",
        query=files.export_options(kind),
        answer=answers.StoredModel if kind == MODEL else answers.StoredTable,
        exports=files.exports(kind),
        statuses=[200, 304],
        errors=[404],
        parameters=[name_parameter(kind, at_revision=True), IF_NONE_MATCH],
    )
    def get(name: str, query: Body) -> Response:
        """Read a {kind}, as JSON, a file or a picture"""
        reading, head = look_up(kind, name)
        if request.if_none_match.contains_weak(preconditions.etag(head)):
            return tagged(Response(status=304), head)
        if query["format"] != "json":
            return tagged(files.export(reading, head, query), head)
        exact = query["exact"]
        document = (
            _model_document(reading, head, exact) if kind == MODEL else table_document(reading.table(head), exact)
        )
        return tagged(json_response(identity(head) | document), head)

    def remove(name: str, action: Callable[[changes.Changes, Head], None]) -> Response:
        reference = Reference(fields.a_name(name))
        with changes.changing(catalog()) as change:
            head = change.reading([reference]).head(reference, kind)
            preconditions.guard()(head)
            action(change, head)
        return Response(status=204)

    @endpoint(
        "DELETE", "/<name>", f"delete{title}", statuses=[204], errors=[404, 409, 412], parameters=[name, IF_MATCH]
    )
    def delete(name: str) -> Response:
        """Delete a {kind} and its history"""
        return remove(name, changes.Changes.delete)

    @endpoint(
        "GET",
        "/<name>/revisions",
        f"list{title}Revisions",
        query=Page,
        answer=answers.History,
        errors=[404],
        parameters=[name],
    )
    def history(name: str, query: Mapping[str, Any]) -> Answer:
        """List a {kind}'s revisions, newest first"""
        _, head = look_up(kind, name)
        cursor = query.get("cursor", str(head.revision + 1))
        if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 19):
            raise invalid("This is not a cursor that a page of revisions gave.", "cursor")
        rows = catalog().history(head.name, int(cursor), query["limit"] + 1)
        return _page(rows, query["limit"], _revision)

    @endpoint(
        "DELETE",
        "/<name>/revisions",
        f"prune{title}Revisions",
        query=Pruning,
        statuses=[204],
        errors=[404, 412],
        parameters=[name],
    )
    def prune(name: str, query: Body) -> Response:
        """Drop a {kind}'s old revisions, except those that a model holds"""
        return remove(name, lambda change, head: change.prune(head, query["keep"]))

    return blueprint


blueprints = [blueprint_for(kind) for kind in KINDS]
