"""Makes the file system read-only outside the temporary folder, as it is on Lambda. File modes would not stop root.

This catches mistakes and is not a security boundary: C extensions and child processes get past it.
"""

from __future__ import annotations

import errno
import os
import sys
from typing import Any

WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT

# For each audit event, where its arguments hold a path that changes, and the folder descriptor it is relative to.
CHANGED_PATHS: dict[str, list[tuple[int, int | None]]] = {
    "open": [(0, None)],
    "os.chmod": [(0, 2)],
    "os.link": [(1, 3)],
    "os.mkdir": [(0, 2)],
    "os.remove": [(0, 1)],
    "os.rename": [(0, 2), (1, 3)],
    "os.rmdir": [(0, 1)],
    "os.symlink": [(1, 2)],
    "os.truncate": [(0, None)],
    "shutil.rmtree": [(0, None)],
    "sqlite3.connect": [(0, None)],
}


def install() -> None:
    own_tmp, stack_dir = os.environ["TMPDIR"], os.environ["SAMSHIFT_STACK_DIR"]

    def is_read_only(path: str) -> bool:
        def is_in(folder: str) -> bool:
            return (path + os.sep).startswith(os.path.abspath(folder) + os.sep)

        # Bytecode is cached in the stack's copy of the code, or each start would compile every package again.
        # PYTHONPYCACHEPREFIX cannot do that job: it makes Python ignore the bytecode that a package ships.
        if is_in(own_tmp) or "__pycache__" in path.split(os.sep) or path.endswith(os.devnull):
            return False
        return is_in(stack_dir) or not (is_in("/tmp") or is_in("/dev"))

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event not in CHANGED_PATHS or _changes_nothing(event, args):
            return
        for path_index, folder_index in CHANGED_PATHS[event]:
            path = args[path_index]
            if isinstance(path, int) or (folder_index is not None and args[folder_index] not in (None, -1)):
                continue
            if is_read_only(os.path.abspath(os.fsdecode(path))):
                if event == "sqlite3.connect":
                    raise sys.modules["_sqlite3"].OperationalError("unable to open database file")
                raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)

    sys.addaudithook(audit)


def _changes_nothing(event: str, args: tuple[Any, ...]) -> bool:
    if event == "open":
        return not args[2] & WRITE_FLAGS
    if event == "sqlite3.connect":
        name = os.fsdecode(args[0])
        return name in ("", ":memory:") or name.startswith("file:") or os.path.exists(name)
    return event == "os.mkdir" and os.path.exists(args[0])
