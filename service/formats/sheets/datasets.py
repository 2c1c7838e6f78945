"""A model from a sheet with a row for each case."""

from collections.abc import Sequence
from dataclasses import replace

from service.base.problems import Problem, invalid, quoted
from service.formats.sheets.observations import not_variables
from service.formats.sheets.observed_rows import ObservedRows
from service.formats.sheets.sheet import Sheet
from service.probability.learning.designing import Edge, Wishes, design
from service.probability.learning.lessons import tables_from
from service.probability.networks.sources import Model
from service.probability.tables.frame import check_names


def read_model(sheet: Sheet, wishes: Wishes) -> Model:
    """Each variable has every value that it was seen with, so that all the tables agree."""
    wishes = _with_titles(sheet, wishes)
    columns = _columns(sheet, wishes)
    names = sheet.titles(columns)
    check_names([], names)
    rows = ObservedRows(sheet, columns)
    rows.refuse_ambiguous_na()
    cases = rows.cases(names)
    chosen = design(cases, wishes, int(rows.counts.sum()))
    # In one order, expectation-maximization rounds alike however the file has its columns.
    tables, notes = tables_from(chosen.cases, dict(sorted(chosen.parents.items())), chosen.smoothing)
    table_of = {table.variables[0]: table for table in tables}
    return Model([table_of[name] for name in chosen.parents], own_notes=(*cases.notes, *chosen.notes, *notes))


def _with_titles(sheet: Sheet, wishes: Wishes) -> Wishes:
    """With each name as the header writes it."""

    def titles(names: Sequence[str], option: str) -> list[str]:
        return sheet.titles(sheet.columns(names, option))

    def edges(written: Sequence[Edge], option: str) -> list[Edge]:
        ends = [titles(edge, option) for edge in written]
        for parent, child in ends:
            if parent == child:
                raise Problem("incompatible-tables", f"{quoted(child)} cannot be its own parent.", option)
        return [(parent, child) for parent, child in ends]

    cut_names = titles(list(wishes.cuts), "cuts")
    categories = titles(wishes.categories, "categories")
    sheet.refuse_repeats(sheet.columns([*cut_names, *set(categories)], "cuts"))
    return replace(
        wishes,
        target=wishes.target and titles([wishes.target], "target")[0],
        variables=titles(wishes.variables, "variables"),
        edges=edges(wishes.edges, "edges"),
        forbid=edges(wishes.forbid, "forbid"),
        cuts=dict(zip(cut_names, wishes.cuts.values(), strict=True)),
        categories=categories,
    )


def _columns(sheet: Sheet, wishes: Wishes) -> list[int]:
    left_out = not_variables(sheet)
    sheet.refuse_repeats([*sheet.columns(list(dict.fromkeys(wishes.named)), "variables"), *set(left_out)])
    if wishes.leaves_graph_open and not wishes.variables:
        return sheet.others(left_out)
    for option, names in (("cuts", wishes.cuts), ("categories", wishes.categories)):
        for name in names:
            if name not in wishes.members:
                raise invalid(f"{option}= names {quoted(name)}, which is in neither edges= nor variables=.", option)
    return sheet.columns(wishes.members, "variables")
