"""The query options that every write takes."""

from marshmallow import validate

from service.api.schemas import fields

LONGEST_MESSAGE = 1000
MOST_KEPT = 10**9


class WriteOptions(fields.Strict):
    message = fields.text("Kept with the new revision.", validate=validate.Length(max=LONGEST_MESSAGE))
    keep = fields.query_whole("Afterwards, drop the revisions before the newest so many.", 1, MOST_KEPT)


WRITE_OPTIONS = frozenset(WriteOptions().fields)
