"""Brings back names that Python has dropped and that the app's old packages still use. Delete this once they are updated."""

import asyncio
import base64
import collections
import collections.abc
import html
import html.parser
import inspect
import threading
import time
import types
from typing import Any

ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")


def _getargspec(function: Any) -> ArgSpec:
    return ArgSpec(*inspect.getfullargspec(function)[:4])


def _formatargspec(
    args: list[str], varargs: str | None = None, varkw: str | None = None, defaults: Any = None, *_: Any, **options: Any
) -> str:
    show = options.get("formatvalue", lambda value: f"={value!r}")
    padded = [""] * (len(args) - len(defaults or ())) + [show(value) for value in defaults or ()]
    rest = [prefix + name for prefix, name in (("*", varargs), ("**", varkw)) if name]
    return f"({', '.join([*(name + default for name, default in zip(args, padded, strict=True)), *rest])})"


DROPPED: list[tuple[object, str, object]] = [
    *((collections, name, getattr(collections.abc, name)) for name in collections.abc.__all__),
    (asyncio, "coroutine", types.coroutine),
    (base64, "decodestring", base64.decodebytes),
    (base64, "encodestring", base64.encodebytes),
    (html.parser.HTMLParser, "unescape", staticmethod(html.unescape)),
    (inspect, "formatargspec", _formatargspec),
    (inspect, "getargspec", _getargspec),
    (threading.Thread, "isAlive", threading.Thread.is_alive),
    (time, "clock", time.perf_counter),
]

for owner, name, value in DROPPED:
    if not hasattr(owner, name):
        setattr(owner, name, value)
