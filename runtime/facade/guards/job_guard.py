"""For the monolith: it lets the rollout facade switch jobs, and see what else still runs."""

import json
import logging
import os
import urllib.request
from typing import Any

# The migrated project has a copy of this file. There, the facade has decided already.
IS_MIGRATED = bool(os.environ.get("AWS_LAMBDA_FUNCTION_NAME"))


def _post(path: str, body: str = "") -> Any:
    request = urllib.request.Request(
        f"{os.environ.get('ROLLOUT_URL')}/_rollout/{path}",
        data=body.encode(),
        headers={"Authorization": f"Bearer {os.environ.get('ROLLOUT_JOB_TOKEN')}", "Content-Type": "text/plain"},
    )
    with urllib.request.urlopen(request, timeout=10) as response:
        return json.load(response)


def is_our_turn(job: str) -> bool:
    """Begin each scheduled job with `if not is_our_turn("job-name"): return`.

    Raises when the facade cannot say, as the new side may be running the job.
    """
    return IS_MIGRATED or bool(_post(f"jobs/{job}")["run"])


def note_run(name: str) -> None:
    """Begin each script, command and listener with `note_run("name")`, as `samshift rollout complete` names it. Never raises."""
    try:
        if not IS_MIGRATED:
            _post("runs", name)
    except Exception as error:
        logging.getLogger(__name__).warning("The run of %s was not noted: %s", name, error)
