"""botocore before 1.31 ignores AWS_ENDPOINT_URL. Its calls would go to AWS itself, so they are sent to the stack here."""

import importlib.machinery
import os
import re
import sys
from typing import Any

AWS_ORIGIN = re.compile(r"https?://(?:([^/]+)\.s3[.-])?(?:[^/]+\.)?amazonaws\.com(?:\.cn)?(?::\d+)?(?=[/?]|$)")


def redirect(endpoint: Any) -> None:
    prepare = endpoint.prepare_request

    def prepare_for_stack(self: Any, request: Any) -> Any:
        prepared = prepare(self, request)
        if origin := AWS_ORIGIN.match(prepared.url):
            bucket = f"/{origin[1]}" if origin[1] else ""
            prepared.url = os.environ["AWS_ENDPOINT_URL"] + bucket + prepared.url[origin.end() :]
        return prepared

    endpoint.prepare_request = prepare_for_stack


class AfterImport:
    """Waits for the app to import botocore, since it may have its own copy, or none."""

    def find_spec(self, name: str, path: Any, _target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if name == "botocore.endpoint" else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_redirect(module: Any) -> None:
                execute(module)
                redirect(module.Endpoint)

            spec.loader.exec_module = execute_and_redirect
        return spec


def install() -> None:
    sys.meta_path.insert(0, AfterImport())
