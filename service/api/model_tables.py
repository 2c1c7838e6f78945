"""One table of a model."""

from dataclasses import replace

from flask import Response
from werkzeug.routing import PathConverter

from service.api import examples, preconditions
from service.api.access import Access
from service.api.asking import Body
from service.api.context import catalog
from service.api.routing import Blueprint
from service.api.schemas import answers, fields, tables
from service.api.stored import look_up, name_parameter, receipt, table_document
from service.api.wire import json_response
from service.probability.problems import Problem, listed, quoted, suggestion
from service.probability.sources import Model, Reference
from service.probability.tables import grids
from service.probability.tables.table import Table
from service.store.catalog import MODEL, Head, Reading
from service.store.changes import Draft, changing

blueprint = Blueprint("model tables", __name__, url_prefix="/v1/models", description="One table of a model.")

PATH = "/<name>/tables/<text:variable>"
_VARIABLE = {"name": "variable", "in": "path", "schema": fields.VARIABLE, "example": "Disease"}


class AnyText(PathConverter):
    """A variable's name may start with a slash, or hold a line break."""

    regex = "(?s:.+)"
    part_isolating = False


blueprint.record_once(lambda setup: setup.app.url_map.converters.update(text=AnyText))


class Exactly(fields.Strict):
    exact = fields.query_flag("Round nothing.")


def _find(reading: Reading, head: Head, variable: str) -> tuple[Model, int, Table, bool]:
    """The model, which of its entries defines the variable, that table, and whether it is all of the entry."""
    model, fixed = reading.model(head), reading.fixed_by(head)
    known: list[str] = []
    for position, entry in enumerate(model.tables):
        parts = reading.parts([entry], fixed)
        for table in (part for part in parts if isinstance(part, Table)):
            if variable in table.variables:
                return model, position, table, len(parts) == 1
            known += table.variables
    raise Problem(
        "not-found", f"No table of {quoted(head.name)} defines {quoted(variable)}. {suggestion(variable, known)}"
    )


@blueprint.endpoint(
    "GET",
    PATH,
    "getModelTable",
    query=Exactly,
    answer=answers.Distribution,
    errors=[404],
    parameters=[name_parameter(MODEL, at_revision=True), _VARIABLE],
)
def get(name: str, variable: str, query: Body) -> Response:
    """Read the table that defines a variable

    Its `ETag` is the model's.
    """
    reading, head = look_up(MODEL, name)
    _, _, table, _ = _find(reading, head, variable)
    return preconditions.tagged(json_response(table_document(table, query["exact"])), head)


@blueprint.endpoint(
    "PUT",
    PATH,
    "putModelTable",
    access=Access.WRITE,
    body=tables.Table,
    example=examples.DISEASE | {"rows": [["yes", 0.1], ["no", 0.9]]},
    answer=answers.Receipt,
    errors=[404, 409, 412],
    parameters=[name_parameter(MODEL), _VARIABLE, preconditions.IF_MATCH],
)
def put(name: str, variable: str, body: Table) -> Response:
    """Replace the table that defines a variable, in a new revision of the model

    Only this model changes. If it named a stored table here, it now holds its own instead.
    """
    reference = Reference(fields.a_name(name))
    with changing(catalog()) as change:
        reading = change.reading([reference])
        head = reading.head(reference, MODEL)
        preconditions.guard()(head)
        model, position, old, is_alone = _find(reading, head, variable)
        if not is_alone:
            raise Problem(
                "conflict",
                f"{quoted(variable)} comes from the model {quoted(str(model.tables[position]))}. Change it there.",
            )
        if set(body.variables) != set(old.variables):
            raise Problem(
                "incompatible-tables",
                f"The new table must define {listed(old.variables)}, as the old one does.",
                "variables",
            )
        model = replace(model, tables=[*model.tables[:position], body, *model.tables[position + 1 :]])
        draft = Draft.of_model(model, change.reading(model.tables))
        written = change.put(name, head, draft, f"put the table of {variable}")
    return receipt(written, [*body.notes, *grids.notes_on_storing(body)])
