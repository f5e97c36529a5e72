"""Serves a monolith on samshift's loopback port: samshift_monolith.py flask|fastapi MODULE EXPRESSION [main]."""

import importlib
import importlib.util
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


def hidden_file(module: str) -> str | None:
    """`app_py` stands for an app.py whose own name is taken by the package beside it."""
    is_hidden = module.endswith("_py") and not importlib.util.find_spec(module)
    package = importlib.util.find_spec(module.removesuffix("_py")) if is_hidden else None
    return f"{os.path.dirname(package.origin)}.py" if package and package.origin else None


def main(framework: str, module: str, expression: str, mode: str = "") -> None:
    serve = serve_flask if framework == "flask" else serve_fastapi
    path = hidden_file(module)
    if mode == "main":
        # The __main__ block does set-up of its own, so it runs, with its way to a server replaced.
        server: Any = importlib.import_module("flask").Flask if framework == "flask" else importlib.import_module("uvicorn")
        server.run = serve
        take_first_port()
        sys.argv[1:] = []
        if path:
            runpy.run_path(path, run_name="__main__")
        else:
            runpy.run_module(module, run_name="__main__", alter_sys=True)
    else:
        name = expression.removesuffix("()")
        found = runpy.run_path(path, run_name=module)[name] if path else getattr(importlib.import_module(module), name)
        serve(found() if expression.endswith("()") else found)


if __name__ == "__main__":
    main(*sys.argv[1:])
