"""A file's encoding is read right, and a guess is named."""

import pytest

from tests.formats.sheets.test_layouts import SEEN, place, put, read


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("cp1250", ["Łódź", "Kraków"]),
        ("cp1250", ["Plzeň", "Brno"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp1252", ["España", "México", "Japón", "Perú"]),
        ("cp1252", ["très bien", "mauvais"]),
        ("cp1252", ["Århus", "Tromsø"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("cp1254", ["İstanbul", "Eskişehir"]),
        ("cp932", ["東京", "大阪"]),
        ("gb18030", ["北京", "上海"]),
    ],
)
def test_a_code_page_is_guessed_and_named(shared_api, encoding, values):
    data = ("City,p\n" + "".join(f"{value},1/{len(values)}\n" for value in values)).encode(encoding)
    table, notes = read(shared_api, data)
    assert [row[0] for row in table["rows"]] == values
    assert encoding in notes
    assert values[0] in notes
    assert read(shared_api, data, f"charset={encoding}") == (table, "")


@pytest.mark.parametrize("value", ["España", "£5"])
def test_a_guess_from_one_word_shows_what_was_stored_and_can_be_overruled(shared_api, value):
    data = f"X,p\n{value},1\n".encode("cp1252")
    table, notes = read(shared_api, data)
    assert table["rows"][0][0] in notes
    assert "charset=" in notes
    assert read(shared_api, data, "charset=cp1252")[0]["rows"] == [[value, "1"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_no_guess(shared_api, encoding):
    assert read(shared_api, "City,p\nŁódź,1\n".encode(encoding)) == (
        {"variables": ["City"], "rows": [["Łódź", "1"]]},
        "",
    )


@pytest.mark.parametrize(
    ("word", "stray"),
    [("café", b"caf\xe9\n"), ("café", b"caf\xe9\n" * 50), ("café", b"caf\xc3"), ("Москва", b"\xa0\n")],
)
def test_stray_bytes_in_declared_utf_8_are_refused_at_their_line(shared_api, word, stray):
    data = f"X\n{word}\n{word}\n".encode() + stray
    assert place(put(shared_api, data, SEEN + "&charset=utf-8").refused("bad-file", "utf-8", "charset=")) == (4, None)


@pytest.mark.parametrize("stray", [b"caf\xe9\n", b"caf\xe9\n" * 50, b"\xa0\n"])
def test_undeclared_utf_8_with_stray_bytes_is_named_as_a_guess(shared_api, stray):
    table, notes = read(shared_api, "X\ncafé\ncafé\n".encode() + stray, SEEN + "&header=1")
    assert "The file is not UTF-8" in notes
    assert table["rows"][0][0] in notes


def test_an_accent_is_the_same_however_unicode_writes_it(shared_api):
    table, _ = read(shared_api, "X\ncafé\ncafe\u0301\ntea\n", SEEN + "&header=1")
    assert table["rows"] == [["café", "2/3"], ["tea", "1/3"]]
    scored = shared_api.post("/v1/batch?format=csv&source=sheet&exact=true", data="X\ncafe\u0301\n").ok()
    assert scored.text.splitlines()[1].split(",")[1:3] == ["1", "0"]


def test_scoring_skips_no_value_that_a_guess_may_have_garbled(shared_api):
    counts = [["Zürich", "yes", 9], ["Zürich", "no", 1], ["Bern", "no", 10]]
    shared_api.store("buyers", {"variables": ["City", "Buys"], "counts": counts})
    path = "/v1/batch?format=csv&source=buyers&variables=Buys&keep=id&unknown=skip&exact=true"

    def chances(data, options=""):
        rows = shared_api.post(path + options, data=data).ok().text.splitlines()[1:]
        return [row.split(",")[2] for row in rows]

    damaged = "id,City\n1,Zürich\n".encode() + b"caf\xe9,Bern\n"
    shared_api.post(path, data=damaged).refused("invalid-request", "not UTF-8", "charset=")
    assert chances("id,City\n1,Zürich\n2,Basel\n".encode("cp1252")) == ["9/10", "9/20"]
    assert chances("id,City\n1,Genève\n".encode("cp1252"), "&charset=cp1252") == ["9/20"]
