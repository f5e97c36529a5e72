"""API Gateway matches paths more strictly than the app does, so some requests reach a function that does not own them."""

import functools
import json
import os
from pathlib import Path
from typing import Any

from .aws import client
from .gateway import Event, Response

Route = dict[str, Any]


@functools.cache
def _routes() -> list[Route]:
    """Most specific first."""
    return list(json.loads(Path(__file__).with_name("routes.json").read_bytes()))


def _matches(route: Route, event: Event) -> bool:
    """Generous on purpose: the owner has the app's real rules, and turns down what they do not match."""
    method = event["requestContext"]["http"]["method"]
    if route["method"] not in ("ANY", method) and (route["method"], method) != ("GET", "HEAD"):
        return False
    wanted, given = ([segment for segment in path.split("/") if segment] for path in (route["path"], event["rawPath"]))
    rest = next((index for index, segment in enumerate(wanted) if "+}" in segment), None)
    if len(given) != len(wanted) if rest is None else len(given) < rest:
        return False
    return all("{" in segment or segment == other for segment, other in zip(wanted[:rest], given, strict=False))


def _route_for(event: Event) -> Route | None:
    found = [route for route in _routes() if _matches(route, event)]
    return next((route for route in found if route["path"] == event["rawPath"]), found[0] if found else None)


def _owner_of(endpoint: str, event: Event) -> str | None:
    listed = [route for route in _routes() if endpoint in route.get("endpoints", ())]
    owner: str | None = next((route for route in listed if _matches(route, event)), listed[0])["function"] if listed else endpoint
    return owner


def full_name(name: str | None) -> str:
    return f"{os.environ.get('STACK_NAME')}-{name}"


def invoke(name: str | None, event: Event) -> Response:
    """`name` is None for a route that was left out."""
    if name is None:
        return {"statusCode": 404, "headers": {"content-type": "application/json"}, "body": '{"message":"Not Found"}'}
    # No retries: the request may have been carried out.
    result = client("lambda", attempts=1).invoke(FunctionName=full_name(name), Payload=json.dumps(event))
    answer: Response = json.load(result["Payload"])
    if "FunctionError" in result:
        raise RuntimeError(f"{name} failed: {answer}")
    return answer


def hand_over(endpoint: str, event: Event) -> Response:
    """Sends a request to the function that has its endpoint."""
    if event.get("handedOver"):
        raise RuntimeError(f"The request was handed to this function, which does not have the endpoint {endpoint}.")
    if event.get("isGuess"):
        return {"foreignEndpoint": endpoint}
    return invoke(_owner_of(endpoint, event), {**event, "handedOver": True})


def forward(event: Event, forwards: bool | list[str]) -> Response | None:
    """Sends a request by its path alone to one of `forwards`, or to any for True. None means that it has to go through the app here."""
    route = _route_for(event) if forwards and not event.get("handedOver") else None
    if not route or (isinstance(forwards, list) and route["function"] not in forwards):
        return None
    result = invoke(route["function"], {**event, "isGuess": True})
    if "foreignEndpoint" not in result:
        return result
    # The path misled, and that function has given the request back, since it may not be allowed to invoke the owner.
    return hand_over(result["foreignEndpoint"], event) if forwards is True else None
