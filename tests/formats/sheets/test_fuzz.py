"""Damaged files get an answer or a refusal, never a 500."""

import random
import re
import zipfile
from io import BytesIO

import pytest

from service.api.endpoints.examples import SCREENING
from tests.formats.sheets.test_workbooks import SHEET, edited, workbook

PIECES = [
    *",;\t|\"\n\r \0'%/-.=²٣\ufeff",
    *["", "\n\n", ",,", "Total", "All", "a Total", "sep=;\n", "1,234", "1e999999999999", "1e-99999", "1/0", "0", "A"],
    *["9" * 5000, "x" * 300, "true", "Unnamed: 0"],
]
XML_PIECES = [
    b"",
    b"0",
    b"-1",
    b"9" * 12,
    b"1e999",
    b"nan",
    b"e",
    b"b",
    b"d",
    b"s",
    b"<",
    b"_x0000_",
    b"_xD800_",
    b"ZZZ9",
]
LONG = "Title\n\nA,B,n\na,1,10\na,2,20\na,Total,30\nb,1,2.5\nb,2,5\n\nSource\n"
WIDE = "A;1;2;Total\na;0,1;0,9;1\nb;50%;50%;100%\n"
SEEN = ",A,B\n0,a,1\n1,b,2\n2,a,\n3,Total,3\n"
CALLS = [
    ("PUT", "distributions/fuzz?normalize=true", LONG),
    ("PUT", "distributions/fuzz?variables=A", "A,p,q\na,.5,1/4\nb,.5,3/4\n"),
    ("PUT", "conditionals/fuzz-given?layout=wide&across=B&given=A", WIDE),
    ("PUT", "distributions/fuzz?layout=wide&across=B&columns=1,2&normalize=true&totals=drop", WIDE),
    ("PUT", "distributions/fuzz?layout=observations", SEEN),
    ("PUT", "models/fuzz-model?layout=observations&edges=A->B&smoothing=1", SEEN),
    ("POST", "batch?source=fuzz-source&keep=A", "A,Test,Disease\n1,positive,\n2,,no\n"),
]
PROPERTIES = "docProps/core.xml"  # It holds the time of saving, which would change what a seed damages.
ROUNDS = 150


def damaged(parts, pieces, chance):
    parts = list(parts)
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(parts) + 1)
        parts[start : start + chance.choice([0, 1, 1, 3, 99])] = [chance.choice([*pieces, *parts])]
    return parts


@pytest.mark.parametrize(("method", "path", "text"), CALLS)
def test_damaged_csv(shared_api, method, path, text):
    shared_api.store("fuzz-source", {"tables": SCREENING})
    chance, statuses = random.Random(path), set()
    for _ in range(ROUNDS):
        data = "".join(damaged(re.split("([,;\n])", text), PIECES, chance))
        statuses.add(shared_api.call(method, f"/v1/{path}&format=csv", data=data).status)
    assert statuses - {201} == {200, 422}


@pytest.mark.parametrize("layout", ["long", "observations"])
def test_damaged_workbooks(shared_api, layout):
    data, chance, statuses = workbook([["A", "p"], ["a", 0.5], [True, 0.5]]), random.Random(layout), set()
    properties = zipfile.ZipFile(BytesIO(data)).read(PROPERTIES)
    data = edited(data, properties, re.sub(rb"[-0-9]+T[:0-9]+Z", b"2000-01-01T00:00:00Z", properties), PROPERTIES)
    sheet = zipfile.ZipFile(BytesIO(data)).read(SHEET)
    spots = [match.span(1) for match in re.finditer(rb'(?:<[vt]>|\b[rts]=")([^<"]*)', sheet)]
    for _ in range(ROUNDS):
        start, end = chance.choice(spots)
        file = edited(data, sheet, sheet[:start] + chance.choice(XML_PIECES) + sheet[end:])
        if chance.random() < 0.2:
            file = bytes(damaged(file, range(256), chance))
        statuses.add(shared_api.put(f"/v1/distributions/fuzz?format=xlsx&layout={layout}", data=file).status)
    assert statuses - {201} == {200, 422}
