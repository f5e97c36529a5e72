"""Serves a monolith on samshift's loopback port: samshift_monolith.py flask|fastapi MODULE EXPRESSION [main]."""

import importlib
import os
import runpy
import socket
import sys
from typing import Any

HOST = "127.0.0.1"


def serve_flask(app: Any, *_args: Any, **_options: Any) -> None:
    from werkzeug.serving import run_simple

    run_simple(HOST, int(os.environ["SAMSHIFT_PORT"]), app, threaded=True)


def serve_fastapi(app: Any, *_args: Any, factory: bool = False, **_options: Any) -> None:
    import uvicorn

    uvicorn.Server(uvicorn.Config(app, host=HOST, port=int(os.environ["SAMSHIFT_PORT"]), factory=factory)).run()


def take_first_port() -> None:
    """Whichever other server the app starts, it listens on samshift's port."""
    bind = socket.socket.bind

    def bind_to_loopback(listener: socket.socket, address: Any) -> None:
        if listener.family != socket.AF_INET or listener.type != socket.SOCK_STREAM or not address[1]:
            return bind(listener, address)
        socket.socket.bind = bind  # type: ignore[method-assign]
        return bind(listener, (HOST, int(os.environ["SAMSHIFT_PORT"])))

    socket.socket.bind = bind_to_loopback  # type: ignore[method-assign,assignment]


def main(framework: str, module: str, expression: str, mode: str = "") -> None:
    serve = serve_flask if framework == "flask" else serve_fastapi
    if mode == "main":
        # The __main__ block does set-up of its own, so it runs, with its way to a server replaced.
        server: Any = importlib.import_module("flask").Flask if framework == "flask" else importlib.import_module("uvicorn")
        server.run = serve
        take_first_port()
        sys.argv[1:] = []
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    else:
        found = getattr(importlib.import_module(module), expression.removesuffix("()"))
        serve(found() if expression.endswith("()") else found)


if __name__ == "__main__":
    main(*sys.argv[1:])
