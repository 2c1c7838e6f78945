"""A model as boxes and arrows.

For programs, a box has its variable's name in `data-variable`, and an arrow the positions of its ends in `data-boxes`.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

from service.formats.pictures.layout import Point, layout
from service.formats.pictures.svg import ACCENT, MUTED, PAPER, TINT, clipped, element, figure, picture, text, width_of
from service.probability.tables.part import Part

BOX_HEIGHT = 36
NARROWEST, WIDEST = 96, 176
PADDING = 16


def graph(parts: Sequence[Part], labels: Mapping[str, str], name: str) -> bytes:
    owners = {variable: part for part in parts for variable in part.variables}
    numbers = {variable: number for number, variable in enumerate(owners)}
    shown = {variable: labels.get(variable) or variable for variable in owners}
    width = min(max(NARROWEST, *(width_of(label) + PADDING + 1 for label in shown.values())), WIDEST)
    # Variables that share a table depend on each other in no known direction, so a plain line joins them.
    ties = {later: [earlier] for part in parts for earlier, later in pairwise(part.variables)}
    above = [[numbers[other] for other in (*part.given, *ties.get(variable, ()))] for variable, part in owners.items()]
    placed = layout(above, width, BOX_HEIGHT)
    tables = list(owners.values())
    tip = element("path", d="M0 0L8 4L0 8z", fill=MUTED)
    marker = element("marker", [tip], id="tip", markerWidth=8, markerHeight=8, refX=8, refY=4, orient="auto")
    curves = [_arrow(a, b, points, tables[a] is tables[b]) for (a, b), points in placed.arrows.items()]
    arrows = element("g", curves, fill="none", stroke=MUTED)
    boxes = [
        _box(variable, shown[variable], part, centre, width)
        for (variable, part), centre in zip(owners.items(), placed.centres, strict=True)
    ]
    caption = f"{_count(len(boxes), 'variable')}, {_count(len(curves) - len(ties), 'arrow')}"
    return picture(name, caption, placed.width, placed.height, [marker, arrows, *boxes])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _arrow(parent: int, child: int, points: Sequence[Point], is_tie: bool) -> Element:
    start, *rest = (f"{figure(x)},{figure(y)}" for x, y in points)
    path = element("path", d=f"M{start} C{' '.join(rest)}", data_boxes=f"{parent} {child}")
    path.attrib |= {"stroke-dasharray": "2 4"} if is_tie else {"marker-end": "url(#tip)"}
    return path


def _box(variable: str, label: str, part: Part, centre: Point, width: float) -> Element:
    """A defined variable is dashed."""
    x, y = centre
    paint = {"fill": PAPER, "stroke-dasharray": "4 3"} if part.is_definition else {"fill": TINT}
    box = element("rect", x=x - width / 2, y=y - BOX_HEIGHT / 2, width=width, height=BOX_HEIGHT, rx=8, stroke=ACCENT)
    box.attrib |= paint
    children = [element("title", content=label[:400]), box, text(x, y, clipped(label, width - PADDING))]
    return element("g", children, data_variable=variable)
