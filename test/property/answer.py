"""Usage: answer.py JOBS RESULTS. Runs each job, as sides.ts describes them, in a fork of this process."""

import json
import multiprocessing
import sys
import traceback
import types
from pathlib import Path

import fastapi.testclient
import flask

CONTEXT = types.SimpleNamespace(get_remaining_time_in_millis=lambda: 9000)


def ask_monolith(job):
    sys.path.insert(0, job["folder"])
    from main import app

    is_flask = isinstance(app, flask.Flask)
    client = app.test_client() if is_flask else fastapi.testclient.TestClient(app, raise_server_exceptions=False, follow_redirects=False)
    for event in job["events"]:
        method = event["requestContext"]["http"]["method"]
        url = f"http://localhost{event['rawPath']}?{event['rawQueryString']}".rstrip("?")
        if is_flask:
            answer = client.open(url, method=method, headers=event["headers"])
        else:
            answer = client.request(method, url, headers=event["headers"])
        yield {
            "statusCode": answer.status_code,
            "headers": {name.lower(): value for name, value in answer.headers.items()},
            "body": answer.text,
        }


def invoke(name, event):
    """It becomes the result, for the test to check and carry out, unless the event holds what it returned."""
    returned = event.pop("returned", None)
    return returned if returned and not event.get("handedOver") else {"invoke": name, "event": event}


def ask_function(job):
    sys.path[:0] = [job["code"], f"{job['folder']}/shared"]
    import lambda_runtime.hand_over

    lambda_runtime.hand_over.invoke = invoke
    scope = {}
    exec(Path(job["folder"], "functions", job["name"], "handler.py").read_text("utf-8"), scope)
    for event in job["events"]:
        yield scope["handler"](event, CONTEXT)


def run(job):
    try:
        return list((ask_function if job.get("name") else ask_monolith)(job))
    except Exception:
        return [{"error": traceback.format_exc()}] * len(job["events"])


if __name__ == "__main__":
    jobs, results = map(Path, sys.argv[1:])
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        results.write_text(json.dumps(pool.map(run, json.loads(jobs.read_bytes()), chunksize=1)))
