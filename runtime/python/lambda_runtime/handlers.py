"""The Lambda handlers."""

import contextlib
import functools
import inspect
import re
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Any

from . import background
from .gateway import Event, Request, Response, response
from .hand_over import forward, hand_over
from .start import start
from .state import state

# Kept back from background work, so that the answer still gets out.
MARGIN_SECONDS = 0.5
JOB_WAIT_SECONDS = 3


def _deadline(context: Any) -> float:
    return time.monotonic() + float(context.get_remaining_time_in_millis()) / 1000 - MARGIN_SECONDS


def serve(app: str, endpoints: list[str] | None, forwards: bool | list[str] = False) -> Callable[[Event, Any], Response]:
    """Answers `endpoints`, or all of them for None. A request goes on at once when routes.json names one of `forwards`."""
    server = functools.cache(lambda: start(app, endpoints))
    # A function that mostly forwards starts the app only when it has to answer by itself.
    if forwards is not True:
        server()

    def handler(event: Event, context: Any) -> Response:
        if forwarded := forward(event, forwards):
            return forwarded
        deadline = _deadline(context)
        is_authorized = "jwt" in (event["requestContext"].get("authorizer") or {})
        # The gateway joins repeated headers, and does not say which of their tokens it checked.
        only = re.fullmatch(r"(?i)(?:bearer +)?([\w.-]+)", event["headers"].get("authorization", "")) if is_authorized else None
        state.authorized_token = only[1] if only else None
        try:
            answer = server().ask(Request(event), deadline)
        except BaseException:
            if state.foreign_endpoint is None:
                raise
        finally:
            background.finish(deadline)
        foreign, state.foreign_endpoint = state.foreign_endpoint, None
        return answer if foreign is None else hand_over(foreign, event)

    return handler


def serve_job(app: str, job: str) -> Callable[[Event, Any], None]:
    server = start(app, [])

    def handler(_event: Event, context: Any) -> None:
        # A thread that start-up began may still be adding its jobs.
        patience = time.monotonic() + JOB_WAIT_SECONDS
        while job not in state.jobs and threading.active_count() > 1 and time.monotonic() < patience:
            time.sleep(0.01)
        if job not in state.jobs:
            print(f"With these settings, start-up does not schedule {job}.")
            return
        deadline = _deadline(context)
        try:
            server.run(state.jobs[job], deadline)
        finally:
            background.finish(deadline)

    return handler


def _start_worker(app: str, work: str, endpoints: list[str] | None) -> Callable[[float, tuple[Any, ...], dict[str, Any]], object]:
    """`work` is `module:function`."""
    from pkgutil import resolve_name

    server = start(app, endpoints or [])
    worker = resolve_name(work)
    # In a request, a Flask app's code has `current_app` and its extensions.
    app_context = getattr(getattr(server, "app", None), "app_context", contextlib.nullcontext)

    def run(deadline: float, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
        results: list[object] = []

        async def wait_for(result: Awaitable[object]) -> None:
            results.append(await result)

        def job() -> object:
            result = worker(*args, **kwargs)
            if inspect.isawaitable(result):
                return wait_for(result)
            results.append(result)
            return None

        try:
            with app_context():
                server.run(job, deadline)
        finally:
            background.finish(deadline)
        return results[0]

    return run


def serve_queue(app: str, work: str, endpoints: list[str] | None = None, repeats: bool = False) -> Callable[[Event, Any], Response]:
    """Without `repeats`, work that failed is not run again, and goes to the dead-letter queue."""
    from .deliveries import deliver_all

    run = _start_worker(app, work, endpoints)
    return lambda event, context: deliver_all(event, repeats, functools.partial(run, _deadline(context)))


def serve_calls(app: str, work: str, endpoints: list[str] | None = None) -> Callable[[Event, Any], Response]:
    from .calls import answer

    run = _start_worker(app, work, endpoints)
    return lambda event, context: answer(event, functools.partial(run, _deadline(context)))


def serve_triggers(app: str, endpoints: list[str] | None, **options: Any) -> Callable[[Event, Any], Event]:
    """`options` are the fields of `Triggers`."""
    from .sign_in import sign_in
    from .triggers import Triggers

    sign_in.gets_triggers = True
    server = start(app, endpoints)

    def handler(event: Event, context: Any) -> Event:
        deadline = _deadline(context)
        try:
            response = Triggers(lambda request: server.ask(Request(request), deadline), **options).response_to(event)
        finally:
            background.finish(deadline)
        return {**event, "response": {**event["response"], **response}}

    return handler


def serve_setup(app: str) -> Callable[[Event, Any], None]:
    """Starts the app with its schema set-up, which other functions skip."""

    def handler(_event: Event, _context: Any) -> None:
        if state.runs_setup:
            raise RuntimeError("This instance has already run the set-up.")
        state.runs_setup = True
        start(app, [])

    return handler


def serve_proxy(origin: str) -> Callable[[Event, Any], Response]:
    """`origin` is the monolith's address."""
    from http.client import HTTPConnection, HTTPSConnection
    from urllib.parse import urlsplit

    url = urlsplit(origin)

    def handler(event: Event, _context: Any) -> Response:
        request = Request(event)
        headers = {**request.headers, "host": url.netloc, "x-forwarded-host": request.headers.get("host", "")}
        connection = (HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc)
        try:
            connection.request(request.method, url.path.rstrip("/") + request.target, request.body or None, headers)
            answer = connection.getresponse()
            return response(answer.status, answer.getheaders(), answer.read())
        finally:
            connection.close()

    return handler
