"""Lambda's disk is read-only, and apps often create a folder or open a log file as they start."""

import contextlib
import errno
import importlib.util
import logging
import os
import sys
from collections.abc import Iterator
from typing import Any

# The options of loguru's `add` that a stream takes. `enqueue` is not among them, since Lambda lacks the shared memory that it needs.
LOGURU_OPTIONS = ("level", "format", "filter", "colorize", "serialize", "backtrace", "diagnose", "catch")


def _is_refusal(error: OSError, path: object) -> bool:
    # A file or folder is missing when the folder above it could not be made.
    return error.errno in (errno.EROFS, errno.EACCES) or (error.errno == errno.ENOENT and not str(path).startswith("/tmp/"))


@contextlib.contextmanager
def tolerating_folders() -> Iterator[None]:
    mkdir = os.mkdir

    def try_mkdir(*args: Any, **kwargs: Any) -> None:
        try:
            mkdir(*args, **kwargs)
        except OSError as error:
            if not _is_refusal(error, args[0]):
                raise

    os.mkdir = try_mkdir
    try:
        yield
    finally:
        os.mkdir = mkdir


def print_log_files() -> None:
    """A log file that cannot be opened becomes standard output, which Lambda sends to CloudWatch."""
    open_file = logging.FileHandler._open

    def open_or_print(self: Any) -> Any:
        try:
            return open_file(self)
        except OSError as error:
            if not _is_refusal(error, self.baseFilename):
                raise
        self.shouldRollover = lambda _record: False
        return open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False)

    logging.FileHandler._open = open_or_print  # type: ignore[method-assign]
    if importlib.util.find_spec("loguru"):
        _print_loguru_files(type(importlib.import_module("loguru").logger))


def _print_loguru_files(logger: Any) -> None:
    add = logger.add

    def add_or_print(self: Any, sink: Any, **options: Any) -> Any:
        if isinstance(sink, (str, os.PathLike)) and not os.fspath(sink).startswith("/tmp/"):
            return add(self, sys.stdout, **{name: value for name, value in options.items() if name in LOGURU_OPTIONS})
        return add(self, sink, **{**options, "enqueue": False})

    logger.add = add_or_print
