"""XDSL, the format of GeNIe and SMILE."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from service.formats.networks import noisy_max
from service.formats.networks.elements import DECLARATION, XML_TEXT, Element, escaped, parse
from service.formats.networks.reading import (
    Cells,
    Family,
    Node,
    allow_count,
    bad_file,
    model_of,
    row_count,
    unsupported_node,
)
from service.formats.networks.writing import Rule, Written, identifier, written_nodes
from service.probability.problems import quoted
from service.probability.sources import Model, Part
from service.probability.tables.table import Table

# To SMILE, every character beyond ASCII is a letter.
_LETTER = r"(?:[A-Za-z]|[^\s\0-\x7f\ufffe\uffff])"
_NAMES = Rule(
    re.compile(rf"{_LETTER}(?:{_LETTER}|[0-9_])*").fullmatch,
    "a name starts with a letter, and has only letters, digits and '_'",
)
_STATES = Rule(lambda text: XML_TEXT.holds(text) and text.split() == [text], "a state is one word")


def read(data: bytes, charset: str | None, normalize: bool = False) -> Model:
    root = parse(data, charset, "smile")
    elements = root.one("nodes").children
    allow_count(elements)
    displays = [genie for extensions in root.all("extensions") for genie in extensions.all("genie")]
    labels = _labels(displays)
    nodes = [_node(element, labels) for element in elements]
    if dynamic := root.all("dynamic"):
        raise bad_file("The network is dynamic. Unroll it in GeNIe, and save the result.", dynamic[0].line)
    model = model_of(nodes, list(map(_family, elements)))
    return _with_warning(model) if any(genie.attribute("app").startswith("aGrUM") for genie in displays) else model


def _with_warning(model: Model) -> Model:
    """No total reveals swapped parents, and the file does not say which order it means."""
    first, *others = tables = [table for table in model.tables if isinstance(table, Table)]
    if all(len(table.given) < 2 for table in tables):
        return model
    note = (
        "pyAgrum wrote this file. Its version 3.3 orders the rows for several parents unlike GeNIe, whose order "
        "was assumed. Check those tables, or save the network as XMLBIF."
    )
    return replace(model, tables=[replace(first, notes=(note, *first.notes)), *others])


def _labels(displays: Sequence[Element]) -> dict[str, str]:
    """GeNIe keeps what it displays apart from the model, in submodels to any depth."""
    labels = {}
    groups = list(displays)
    while groups:
        group = groups.pop()
        groups += group.all("submodel")
        labels.update({node.attribute("id"): name.text for node in group.all("node") for name in node.all("name")})
    return labels


def _node(element: Element, labels: Mapping[str, str]) -> Node:
    name = element.attribute("id")
    if element.tag not in _CONTENT:
        raise unsupported_node(name, element.tag, element.line)
    states = [state.attribute("id") for state in element.all("state")]
    if not all(states):
        raise bad_file(f"A state of {quoted(name)} has no id.", element.line)
    return Node(name, states, labels.get(name, ""), element.line)


def _family(element: Element) -> Family:
    parents = [name for listed in element.all("parents") for name in listed.text.split()]
    content = partial(_CONTENT[element.tag], element)
    source = element.one("probabilities").text if element.tag == "cpt" else None
    return Family(element.attribute("id"), parents, element.line, content, source, compact=source is None)


def _plain(element: Element, node: Node, parents: Sequence[Node]) -> Cells:
    return element.one("probabilities").words()


def _deterministic(element: Element, node: Node, parents: Sequence[Node]) -> Cells:
    listed = element.one("resultingstates")
    results, rows, size = listed.words(), row_count(parents), len(node.states)
    if len(results.texts) != rows:
        detail = f"{quoted(node.name)} needs {rows:,} resulting states, and has {len(results.texts):,}."
        raise bad_file(detail, listed.line)
    texts = ["0"] * (rows * size)
    for row, state in enumerate(results.texts):
        if state not in node.codes:
            raise node.unknown_state(state, results.line_of(row))
        texts[row * size + node.codes[state]] = "1"
    return Cells(texts, listed.line, lambda _: listed.line)


def _noisy_max(element: Element, node: Node, parents: Sequence[Node]) -> Table:
    strengths = [word for listed in element.all("strengths") for word in listed.text.split()]
    return noisy_max.expanded(node, parents, strengths, element.one("parameters").words())


_CONTENT: dict[str, Callable[[Element, Node, Sequence[Node]], Cells | Table]] = {
    "cpt": _plain,
    "deterministic": _deterministic,
    "noisymax": _noisy_max,
}


def write(parts: Sequence[Part], labels: Mapping[str, str], name: str) -> bytes:
    nodes = written_nodes(parts, labels, "XDSL", names=_NAMES, states=_STATES, label=XML_TEXT, parents_first=True)
    lines = [DECLARATION, f'<smile version="1.0" id="{identifier(name)}" numsamples="10000">', "  <nodes>"]
    lines += chain.from_iterable(map(_cpt_element, nodes))
    lines += ["  </nodes>", "  <extensions>", f'    <genie version="1.0" app="bayesd" name="{escaped(name)}">']
    lines += _display_elements(nodes)
    return "\n".join([*lines, "    </genie>", "  </extensions>", "</smile>", ""]).encode()


def _cpt_element(node: Written) -> Iterator[str]:
    yield f'    <cpt id="{node.name}">'
    yield from (f'      <state id="{escaped(state)}" />' for state in node.states)
    if node.parents:
        yield f"      <parents>{' '.join(node.parents)}</parents>"
    yield f"      <probabilities>{' '.join(node.cells)}</probabilities>"
    yield "    </cpt>"


def _display_elements(nodes: Sequence[Written]) -> Iterator[str]:
    """GeNIe wants a look and a place for each node. Each goes on the level below its lowest parent."""
    levels: dict[str, int] = {}
    filled: dict[int, int] = {}
    for node in nodes:
        level = levels[node.name] = 1 + max(map(levels.__getitem__, node.parents), default=-1)
        place = filled[level] = filled.get(level, -1) + 1
        left, top = 20 + 160 * place, 20 + 100 * level
        yield f'      <node id="{node.name}">'
        yield f"        <name>{escaped(node.label or node.name)}</name>"
        yield '        <interior color="ffffff" /><outline color="000000" />'
        yield '        <font color="000000" name="Arial" size="8" />'
        yield f"        <position>{left} {top} {left + 120} {top + 50}</position>"
        yield "      </node>"
