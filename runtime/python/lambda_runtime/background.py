"""Lambda freezes a function when it answers, so work that the app does not wait for has to be waited for here."""

import functools
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from types import FrameType
from typing import Any

from .caches import empty_caches
from .worker_queues import are_working

_threads: list[threading.Thread] = []
_futures: list[Future[Any]] = []


@functools.cache
def _installed() -> set[str]:
    """The app shares its layer with the packages that pip installed, each of which lists its files."""
    records = [record for folder in sys.path for record in Path(folder).glob("*.dist-info/RECORD")]
    return {
        line.partition(",")[0].partition("/")[0].removesuffix(".py")
        for record in records
        for line in record.read_text("utf-8").splitlines()
    }


def is_the_apps(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    # Sending a message stands in for the app's own work.
    return module == f"{__package__}.work" or is_the_apps_module(module)


def is_the_apps_module(name: str) -> bool:
    package = name.partition(".")[0]
    return package not in sys.stdlib_module_names and package != __package__ and package not in _installed()


def watch() -> None:
    """From now on, notes the threads that the app starts. Those of packages, such as a pool's monitor, never end."""
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    def watched_start(thread: threading.Thread) -> None:
        start(thread)
        if is_the_apps(sys._getframe(1)):
            _threads.append(thread)

    def watched_submit(executor: ThreadPoolExecutor, /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = submit(executor, *args, **kwargs)
        _futures.append(future)
        return future

    threading.Thread.start = watched_start  # type: ignore[method-assign,assignment]
    ThreadPoolExecutor.submit = watched_submit  # type: ignore[method-assign,assignment]


def finish(deadline: float) -> None:
    while are_working() and time.monotonic() < deadline:
        time.sleep(0.002)
    late = int(are_working())
    while _threads or _futures:
        seconds = max(deadline - time.monotonic(), 0)
        if _futures:
            late += len(wait([_futures.pop()], seconds).not_done)
        else:
            thread = _threads.pop()
            thread.join(seconds)
            late += thread.is_alive()
    empty_caches()
    if late:
        print(f"{late} background task(s) did not finish before the function's time ran out.", file=sys.stderr)
