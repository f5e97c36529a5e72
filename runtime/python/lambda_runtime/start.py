"""Starts the app as a WSGI or ASGI server would."""

import contextlib
import gc
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from . import background
from .foreign_views import guard_flask_hooks
from .gateway import Request, Response
from .read_only import print_log_files, tolerating_folders
from .state import state

SOURCE_ROOT = Path(__file__).parent.parent


class Server(Protocol):
    def ask(self, request: Request, deadline: float, /) -> Response: ...
    def run(self, job: Callable[[], object], deadline: float, /) -> None: ...


@contextlib.contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Start-up makes objects that last, so searching them for garbage is wasted, then and later."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    raised = gc.get_threshold()
    try:
        yield
    finally:
        gc.freeze()
        if gc.get_threshold() == raised:
            gc.set_threshold(*usual)


def start(app: str, endpoints: list[str] | None) -> Server:
    """`app` is `module:variable` or `module:factory()`."""
    state.on_lambda, state.endpoints = True, endpoints
    # The runtime's own arguments are not for the app.
    del sys.argv[1:]
    os.chdir(os.environ.get("APP_FILES", SOURCE_ROOT))
    if Path(__file__).with_name("old_packages.py").exists():
        importlib.import_module(".old_packages", __package__)
    print_log_files()
    with tolerating_folders(), _collecting_rarely():
        server = _server_for(_load(app))
    guard_flask_hooks()
    background.watch()
    return server


def _import(name: str) -> ModuleType:
    """`app_py` stands for an app.py whose own name is taken by the package beside it."""
    is_hidden = name.endswith("_py") and not importlib.util.find_spec(name)
    package = importlib.util.find_spec(name.removesuffix("_py")) if is_hidden else None
    spec = package and package.origin and importlib.util.spec_from_file_location(name, f"{Path(package.origin).parent}.py")
    if spec and spec.loader:
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return importlib.import_module(name)


def _load(app: str) -> Any:
    module, _, expression = app.partition(":")

    def load() -> Any:
        application = getattr(_import(module), expression.removesuffix("()"))
        return application() if expression.endswith("()") else application

    async def load_on_loop() -> Any:
        return load()

    try:
        return load()
    except RuntimeError as error:
        # uvicorn's command imports an app while its loop runs, and some apps count on that.
        if "no running event loop" not in str(error):
            raise
        return load_on_loop()


def _server_for(application: Any) -> Server:
    is_made_later = inspect.iscoroutine(application)
    if not (is_made_later or inspect.iscoroutinefunction(application) or inspect.iscoroutinefunction(type(application).__call__)):
        from .wsgi import WsgiServer

        return WsgiServer(application)
    import asyncio

    from .asgi import AsgiServer

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    # An `async def main()` makes the app on the loop that serves it.
    return AsgiServer(loop, loop.run_until_complete(application) if is_made_later else application)
