"""Declaring an endpoint once: its access, validation, budget and place in the OpenAPI document."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import flask_smorest
from flask import Request, Response
from flask.globals import request_ctx
from marshmallow import Schema, ValidationError

from service.api.access import Access
from service.api.errors import PROBLEM_JSON
from service.api.schemas.answers import Problem as ProblemSchema
from service.api.schemas.fields import Strict
from service.api.wire import JSON, json_body, json_response
from service.probability.limits import Budget
from service.store.catalog import Vanished

View = Callable[..., Any]
Content = Mapping[str, Any]  # OpenAPI's: a schema for each media type.

ERRORS = {
    400: "The body is not JSON.",
    401: "The key is missing or unknown.",
    403: "The caller may not do this.",
    404: "Something that was named is not stored.",
    409: "The name is taken, or a model depends on it.",
    412: "The revision is not the one that If-Match or If-None-Match expects.",
    413: "The body is too large.",
    415: "The body's Content-Type is not one that is taken here.",
    422: "The request is refused, for the cause that `code` and `detail` give.",
    503: "The database is unavailable or the service is busy. Retry after `Retry-After`.",
}
_NO_PARAMETERS = Strict()


class Blueprint(flask_smorest.Blueprint):
    def endpoint(
        self,
        method: str,
        path: str,
        operation: str,
        *,
        access: Access = Access.READ,
        query: type[Schema] | None = None,
        body: type[Schema] | None = None,
        other_body: type[Schema] | None = None,
        example: Any = None,
        files: Content | None = None,
        answer: type[Schema] | None = None,
        exports: Content | None = None,
        statuses: Sequence[int] = (200,),
        errors: Sequence[int] = (),
        parameters: Sequence[Mapping[str, Any]] = (),
        **wording: str,
    ) -> Callable[[View], View]:
        """The view gets the path's parts, `query` and `body`. One that takes `files` reads the body itself.

        It returns a response, or a document to be sent as JSON. `wording` fills the blanks in its docstring.
        """
        query_schema, body_schema = query() if query else None, body() if body and not files else None

        def declare(view: View) -> View:
            def call(request: Request, arguments: dict[str, Any]) -> Any:
                if query_schema or request.query_string:
                    loaded = (query_schema or _NO_PARAMETERS).load(_single_values(request))
                    arguments |= {"query": loaded} if query_schema else {}
                if body_schema:
                    arguments["body"] = body_schema.load(json_body(request))
                for _ in range(3):
                    try:
                        return view(**arguments)
                    except Vanished:
                        continue
                raise Vanished()

            @functools.wraps(view)
            def serve(**arguments: Any) -> Response:
                context = request_ctx._get_current_object()  # type: ignore[attr-defined]
                service = context.app.extensions["bayesd"]
                with Budget(service.settings.limits, service.memory):
                    result = call(context.request, arguments)
                    return result if isinstance(result, Response) else json_response(result)

            serve.__doc__ = inspect.cleandoc(view.__doc__ or "").format(**wording) if wording else view.__doc__
            documentation: dict[str, Any] = {
                "operationId": operation,
                "parameters": [*parameters, *([{"in": "query", "schema": query}] if query else [])],
                "responses": _responses(access, bool(body), answer, exports or {}, statuses, errors),
            }
            if body:
                shape = {"oneOf": [body, other_body]} if other_body else body
                content = {JSON: {"schema": shape, "example": example}, **(files or {})}
                documentation["requestBody"] = {"required": True, "content": content}
            if access < Access.READ:
                documentation["security"] = []
            documented = self.doc(**documentation)(serve)
            documented.access = access
            self.add_url_rule(path, operation, documented, methods=[method])
            return view

        return declare


def _single_values(request: Request) -> dict[str, str]:
    for name, values in request.args.lists():
        if len(values) > 1:
            raise ValidationError({name: ["Give this parameter once. A list is separated by commas."]})
        if "\0" in values[0]:
            raise ValidationError({name: ["Text cannot hold NUL."]})
    return request.args.to_dict()


def _responses(
    access: Access,
    has_body: bool,
    answer: type[Schema] | None,
    exports: Content,
    statuses: Sequence[int],
    errors: Sequence[int],
) -> dict[int, Any]:
    content = {**({JSON: {"schema": answer}} if answer else {}), **exports}
    meanings = {200: "Done.", 201: "Created.", 204: "Done.", 304: "Not changed since that ETag."}
    responses: dict[int, Any] = {
        status: {"description": meanings[status], **({"content": content} if status in (200, 201) else {})}
        for status in statuses
    }
    always = [422, *([401, 403, 503] if access >= Access.READ else []), *([400, 413, 415] if has_body else [])]
    for status in sorted({*always, *errors}):
        responses[status] = {"description": ERRORS[status], "content": {PROBLEM_JSON: {"schema": ProblemSchema}}}
    return responses
