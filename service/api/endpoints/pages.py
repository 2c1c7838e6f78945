"""What holds no data: the OpenAPI document, Swagger UI and the explorer."""

from importlib.resources import files
from pathlib import Path

from flask import Blueprint, Response, current_app, send_from_directory

from service.api.http.monitoring import PAGE_POLICY
from service.api.http.wire import json_response

blueprint = Blueprint("pages", __name__)

EXPLORER = Path(str(files("service"))) / "explorer"
SWAGGER_UI = Path(str(files("flask_swagger_ui"))) / "dist"


@blueprint.after_request
def confine(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = PAGE_POLICY
    return response


@blueprint.get("/openapi.json")
def openapi() -> Response:
    return json_response(current_app.extensions["openapi"].spec.to_dict())


@blueprint.get("/")
def explorer() -> Response:
    return send_from_directory(EXPLORER, "index.html")


@blueprint.get("/docs")
def docs() -> Response:
    return send_from_directory(EXPLORER, "docs.html")


@blueprint.get("/explorer/<path:file>")
def explorer_file(file: str) -> Response:
    return send_from_directory(EXPLORER, file)


@blueprint.get("/swagger-ui/<any('swagger-ui-bundle.js', 'swagger-ui.css'):file>")
def swagger_file(file: str) -> Response:
    return send_from_directory(SWAGGER_UI, file)
