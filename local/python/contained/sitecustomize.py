"""Keeps a monolith from connecting to anything but the loopback ports in SAMSHIFT_OWN_PORTS, and notes each attempt."""

import os
import sys
from typing import Any

import samshift_aws_hosts

LOOPBACK = ("127.0.0.1", "localhost", "::1")
OWN_PORTS = os.environ.get("SAMSHIFT_OWN_PORTS", "").split(",")


def refuse_others(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host, port = arguments[1][:2]
    # A look-up that fails is never followed by a connection. One for this machine may be for a server's own address.
    elif event == "socket.getaddrinfo" and arguments[0] and arguments[1] and arguments[0] not in (*LOOPBACK, "0.0.0.0"):
        host, port = arguments[:2]
    else:
        return
    if host in LOOPBACK and str(port) in OWN_PORTS:
        return
    with open(os.environ["SAMSHIFT_REFUSED"], "a", encoding="utf-8") as log:
        log.write(f"{host}:{port}\n")
    raise ConnectionRefusedError(f"samshift verify did not start {host}:{port}")


samshift_aws_hosts.install()
if "SAMSHIFT_REFUSED" in os.environ:
    sys.addaudithook(refuse_others)
