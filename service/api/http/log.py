"""The log: one JSON object a line. Requests go to standard output, and everything else to standard error."""

import logging
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import orjson
from flask import has_request_context, request

REQUEST_ID, ROUTE, KEY_NAME = "bayesd.request_id", "bayesd.route", "bayesd.key_name"  # Keys of a request's environ.
_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z


def log_request(environ: Mapping[str, Any], status: str, seconds: float) -> None:
    """One short write, which a pipe keeps whole among workers. No query or header is logged: a key may be there."""
    line = {
        "time": datetime.now(UTC),
        "id": environ[REQUEST_ID],
        "client": environ.get("REMOTE_ADDR"),
        "method": environ.get("REQUEST_METHOD", "")[:20],
        "path": environ.get("PATH_INFO", "")[:500],
        "status": int(status),
        "ms": int(seconds * 1e6) / 1000,
    }
    if name := environ.get(KEY_NAME):
        line["author"] = name
    try:  # noqa: SIM105 (suppress() takes as long as the line does)
        os.write(1, orjson.dumps(line, option=_LINE))
    except OSError:
        pass  # A full disk or a closed pipe must not fail a request that has been carried out.


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": datetime.now(UTC), "level": record.levelname.lower(), "message": record.getMessage()}
        if has_request_context():
            line["id"] = request.environ.get(REQUEST_ID)
        if record.exc_info:
            line["trace"] = self.formatException(record.exc_info)
        return orjson.dumps(line, option=orjson.OPT_UTC_Z).decode()
