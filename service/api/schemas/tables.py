"""Tables, sources and models, as they come in."""

from dataclasses import replace
from typing import Any

from marshmallow import Schema, ValidationError, missing, post_load

from service.api.schemas import fields
from service.api.schemas.fields import (
    NO_SMOOTHING,
    NUMBER,
    ROWS,
    TEXT,
    VALUE,
    Custom,
    Strict,
    array,
    mapping,
    one_of,
    ref,
)
from service.probability import sources
from service.probability.limits import budget
from service.probability.problems import Problem, invalid, quoted, unknown_variable, within
from service.probability.tables import grids
from service.probability.tables import table as tables
from service.probability.tables.rows import from_rows
from service.probability.tables.samples import fitted, from_samples
from service.probability.tables.weights import from_weight
from service.probability.values import Domain, listed_domain, range_domain

FITS = ["histogram", "kde", "mixture"]


class Range(Strict):
    """Exact decimals from `start` to `stop`, both included."""

    start = Custom(fields.a_number, NUMBER, required=True)
    stop = Custom(fields.a_number, NUMBER, required=True)
    step = Custom(fields.a_number, NUMBER, required=True)


_range = Range()


def _values(value: Any) -> Any:
    return _range.load(value) if type(value) is dict else fields.expect(list, "a list or a range")(value)


def _fit(value: Any) -> str:
    if value not in FITS:
        raise ValidationError(f"Must be one of {', '.join(FITS)}.")
    return value


def _bandwidth(value: Any) -> float:
    if not 1e-100 <= fields.a_number(value) <= 1e100:
        raise ValidationError("Must be a positive number, from 1e-100 to 1e100.")
    return float(value)


class Stored(Strict):
    """What GET adds to a document, so that PUT can take it back. It is ignored."""

    name = fields.text("Ignored.")
    kind = fields.text("Ignored.")
    revision = fields.whole("Ignored.")
    description = fields.text("Free text.")


class Table(Stored):
    """A distribution or, with `given`, a conditional: from one of `rows`, `weight` and `samples`."""

    given = fields.variables("The variables that it is conditional on.", least=0)
    variables = fields.variables("The variables that it is a distribution of.", required=True)
    values = Custom(
        fields.object_of(_values), mapping(one_of(array(VALUE), ref("Range"))), "Each variable's values, in order."
    )
    rows = Custom(fields.a_list, ROWS, "The given values, the variables' values, then the probability.")
    weight = fields.text("An expression, evaluated on all combinations of `values` and normalized.")
    samples = Custom(
        fields.a_list, array(one_of(TEXT, NUMBER, fields.BOOLEAN, array(VALUE))), "Observed values, or rows of them."
    )
    fit = Custom(_fit, TEXT | {"enum": FITS}, "Fits the samples of one numeric variable to its `values`.")
    bandwidth = Custom(_bandwidth, NUMBER, "Of `kde`: the kernel's standard deviation. By default, Scott's rule.")
    components = fields.whole("Of `mixture`: how many normal curves.", 1, 100)
    normalize = fields.flag("The last column holds counts or weights; or, with `weight`, a cut is meant.", missing)
    smoothing = fields.smoothing()
    rounded = fields.flag("Keep doubles with any exponent, not fractions.", missing)
    inexact = fields.flag("Refuse `exact` questions on it.", missing)
    counted = fields.flag("Its probabilities are shares of observed cases, so it is never `too-coarse`.", missing)

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> tables.Table:
        given, variables = data.get("given", []), data["variables"]
        with within("variables"):
            tables.check_names(given, variables)
        way = _way(data)
        values = _domains(data.get("values", {}), [*given, *variables], complete=way == "weight" or "fit" in data)
        smoothing = data.get("smoothing", NO_SMOOTHING)
        if "fit" in data and (given or len(variables) > 1 or not values[variables[0]].numeric):
            raise invalid("A fit is of one numeric variable, with nothing given.", "fit")
        with within(way):
            if way == "rows":
                table = from_rows(
                    given,
                    variables,
                    data[way],
                    values,
                    data.get("normalize", False),
                    smoothing,
                    data.get("rounded", False),
                )
            elif way == "weight":
                table = from_weight(given, variables, values, data[way], data.get("normalize", False))
            elif "fit" in data:
                options = {name: data[name] for name in ("bandwidth", "components") if name in data}
                table = fitted(variables[0], values[variables[0]], data[way], data["fit"], smoothing, **options)
            else:
                table = from_samples(given, variables, data[way], values, smoothing)
        if data.get("counted") or (way == "samples" and data.get("fit", "histogram") == "histogram"):
            table = grids.counted(table)
        stated = {name: data[name] for name in ("description", "inexact") if data.get(name)}
        return replace(table, **stated) if stated else table


def _way(data: dict[str, Any]) -> str:
    ways = [way for way in ("rows", "weight", "samples") if way in data]
    if len(ways) != 1:
        raise invalid("A table has exactly one of rows, weight and samples.", *ways[1:2])
    needs = {
        "fit": ("samples" in data, "samples"),
        "bandwidth": (data.get("fit") == "kde", "the fit kde"),
        "components": (data.get("fit") == "mixture", "the fit mixture"),
        "smoothing": (
            "samples" in data or ("rows" in data and data.get("normalize")),
            "samples, or rows and normalize",
        ),
        "rounded": ("rows" in data, "rows"),
    }
    for option, (is_met, need) in needs.items():
        if option in data and not is_met:
            raise invalid(f"{option} goes with {need}.", option)
    if data.get("fit") == "mixture" and "components" not in data:
        raise invalid("A mixture needs its number of components.", "components")
    return ways[0]


def _domains(values: dict[str, Any], names: list[str], complete: bool) -> dict[str, Domain]:
    domains, entries = {}, 1
    for name, written in values.items():
        with within("values", name):
            if name not in names:
                raise unknown_variable(name, names)
            domains[name] = range_domain(**written) if type(written) is dict else listed_domain(name, written)
            entries = entries * len(domains[name]) if complete else entries + len(domains[name])
            budget().allow_entries(entries, "The table", "Take larger steps.")
    for name in names if complete else ():
        if name not in domains:
            raise Problem(
                "invalid-request", f"The values of {quoted(name)} must be listed, or given as a range.", "values"
            )
    return domains


_STORED = {"type": "string", "pattern": f"^{fields.REFERENCE}$"}


class Renamed(Strict):
    """A stored table or model, with some of its variables under other names."""

    table = Custom(fields.a_reference, _STORED, "`name` or `name@revision`.", required=True)
    rename = Custom(fields.object_of(fields.a_variable), mapping(fields.VARIABLE), "The new name for each old one.")

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> sources.Reference:
        return replace(data["table"], rename=tuple(data.get("rename", {}).items()))


_table, _renamed = Table(), Renamed()
_ENTRIES = (_STORED, ref("Table"), ref("Renamed"))


def an_entry(value: Any) -> tables.Table | sources.Reference:
    if type(value) is str:
        return fields.a_reference(value)
    if type(value) is not dict:
        raise ValidationError('Must be a stored name, a table, or {"table": name, "rename": {...}}.')
    return (_renamed if "table" in value else _table).load(value)


def a_source(value: Any) -> list[tables.Table | sources.Reference]:
    if type(value) is not list:
        return [an_entry(value)]
    budget().allow("max_tables", len(value), "The source has {} tables")
    return fields.list_of(an_entry, least=1)(value)


def entry(doc: str) -> Custom:
    return Custom(an_entry, one_of(*_ENTRIES), doc)


def source(doc: str, required: bool = True) -> Custom:
    def read(value: Any) -> Any:
        return [] if value == [] and not required else a_source(value)

    return Custom(read, one_of(*_ENTRIES, array(one_of(*_ENTRIES))), doc, required=required)


class Model(Stored):
    """A Bayesian network. Each revision fixes the revisions of the stored tables in it."""

    tables = source("Its tables, stored or inline.")
    define = fields.definitions()
    labels = Custom(fields.object_of(fields.a_text), mapping(TEXT), "A display label for a variable.")
    sources = Custom(fields.an_object, mapping({"type": "integer"}), "Only if it would hold just these revisions.")
    graph = Custom(fields.an_object, {"type": "object"}, "Ignored.")

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> Any:
        written = data["tables"], data.get("define", {}), data.get("labels", {}), data.get("description", "")
        return sources.Model(*written, expected=data.get("sources"))


class _Copy(Strict):
    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> sources.Reference:
        return data["from"]


_FROM = Custom(fields.a_reference, _STORED, "`name` or `name@revision`, of the same kind.", required=True)
Copy = _Copy.from_dict({"from": _FROM}, name="Copy")  # No attribute can be called `from`.
Copy.__doc__ = "A revision that answers as another does, and goes on doing so: it promotes, and it rolls back."


class OrCopy:
    """Loads what a `PUT` stores: content, or the reference that it is to be copied from."""

    def __init__(self, content: Schema) -> None:
        self.content, self.copy = content, Copy()

    def load(self, document: Any) -> Any:
        is_copy = type(document) is dict and "from" in document
        return (self.copy if is_copy else self.content).load(document)
