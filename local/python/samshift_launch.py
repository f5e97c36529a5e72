"""Starts a Python function. Arguments: the stand-in for /opt, and optionally the folder that holds awslambdaric.

The modules here have long names because they stay in sys.modules, where they would hide the function's own.
"""

import os
import runpy
import sys

import samshift_aws_hosts
import samshift_client
import samshift_read_only


def use_lambda_search_path(opt: str) -> None:
    """The function's code, then its layers, and only then the standard library and the runtime's boto3."""
    here = os.path.dirname(os.path.abspath(__file__))
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    layers = [os.path.join(opt, "python", "lib", version, "site-packages"), os.path.join(opt, "python")]
    sys.path[:] = [
        os.environ["LAMBDA_TASK_ROOT"],
        # Lambda leaves the layers to a function that has a PYTHONPATH of its own.
        *([] if "PYTHONPATH" in os.environ else layers),
        *(folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(here)),
    ]


def main() -> None:
    opt, *aws_client = sys.argv[1:]
    use_lambda_search_path(opt)
    samshift_aws_hosts.install()
    samshift_read_only.install()
    if aws_client:
        sys.path += aws_client
        sys.argv[1:] = [os.environ["_HANDLER"]]
        runpy.run_module("awslambdaric", run_name="__main__")
    else:
        samshift_client.serve()


if __name__ == "__main__":
    main()
