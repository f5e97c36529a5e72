"""The app keeps every URL rule. These stand where code was taken out, and use it only in the function that owns it."""

import copy
import functools
import importlib
import pkgutil
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from .state import state

Job = TypeVar("Job", bound="Callable[..., Any] | threading.Thread | str")
VIEW_METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "dispatch_request")
# The attribute of a stub that hands the request to its owner.
HAND_OVER = "_lambda_hand_over"


class HandOver(BaseException):
    """Not an Exception, so that the app's error handlers let it through."""


def endpoint(name: str, /, **scope: Any) -> Callable[[Any], Any]:
    """Replaces a stub with the view in `functions/<function>/<name>.py`. In other functions, the stub hands over to its owner.

    `scope` holds the variables around the view that it uses.
    """

    def replace(stub: Any) -> Any:
        if state.endpoints is not None and name not in state.endpoints:
            return _foreign(name, stub)
        _find_endpoints()
        module = importlib.import_module(name.replace("-", "_"))
        return module.bind(**scope) if scope else getattr(module, stub.__name__)

    return replace


def gate(name: str) -> Callable[[Any], Any]:
    """Like `endpoint`, for a view that stays in place."""
    return lambda view: view if state.endpoints is None or name in state.endpoints else _foreign(name, view)


def _foreign(name: str, stub: Any) -> Any:
    def hand_over(*_args: object, **_kwargs: object) -> NoReturn:
        state.foreign_endpoint = name
        raise HandOver

    if not isinstance(stub, type):
        view = functools.wraps(stub)(hand_over)
        vars(view)[HAND_OVER] = hand_over
        return view
    setattr(stub, HAND_OVER, hand_over)
    for method in ("__init__", *VIEW_METHODS):
        if hasattr(stub, method):
            setattr(stub, method, (lambda *_args, **_kwargs: None) if method == "__init__" else hand_over)
    return stub


@functools.cache
def _find_endpoints() -> None:
    """Endpoints that several functions use are in `endpoints/`. A whole app also needs every function's folder."""
    here = Path(__file__).parent
    sys.path.append(str(here.parent / "endpoints"))
    if state.endpoints is None:
        homes = [Path(entry) for entry in sys.path] if state.on_lambda else [parent / "functions" for parent in here.parents]
        sys.path.extend(
            sorted(
                str(handler.parent)
                for home in homes
                for handler in home.glob("*/*handler.py")
                if "lambda_runtime" in handler.read_text("utf-8")
            )
        )


def scheduled(name: str | list[str], job: Job, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None) -> Job:
    """Names a job: a function, its "module:name", or a thread or timer that is not started. Its schedule is in template.yaml.

    A call in a loop takes a list of names in turn.
    """
    if isinstance(name, list):
        name = next((each for each in name if each not in state.jobs), name[0])
    if isinstance(job, str):
        state.jobs[name] = lambda: pkgutil.resolve_name(job)(*args, **(kwargs or {}))
    elif isinstance(job, threading.Timer):
        state.jobs[name] = functools.partial(job.function, *job.args, **job.kwargs)
    elif isinstance(job, threading.Thread):
        # A thread forgets its target once it has run.
        state.jobs[name] = lambda: copy.copy(job).run()
    else:
        state.jobs[name] = functools.partial(job, *args, **(kwargs or {}))
    return job


def scheduled_job(
    name: str | list[str], args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None, starts: bool = False
) -> Callable[[Any], Any]:
    """The decorator form. With `starts`, calling the function used to start its timer, and now only gives its arguments."""

    def register(job: Any) -> Any:
        async def nothing() -> None:
            return None

        def start(*given: Any, **named: Any) -> Any:
            scheduled(name, job, given or args, named or kwargs)
            return nothing()

        if not starts or isinstance(name, str):
            scheduled(name, job, args, kwargs)
        return start if starts else job

    return register
