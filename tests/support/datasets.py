"""Data sets as files, and the calls that take them."""

import csv
import io

CSV = {"Content-Type": "text/csv"}


def as_csv(columns):
    """None is a gap."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue()


def upload(api, columns, query, name="learned"):
    data = columns if isinstance(columns, str) else as_csv(columns)
    return api.put(f"/v1/models/{name}?layout=observations&{query}", data=data, headers=CSV)


def learned(api, columns, query):
    """The model's document, with the notes of its upload."""
    notes = upload(api, columns, query).ok()["notes"]
    return api.get("/v1/models/learned").json | {"notes": notes}


def with_gaps(random, column, share):
    return [None if random.random() < share else cell for cell in column]
