"""Calls the app's own registration and login, as a client of the monolith did."""

import base64
import json
import re
import secrets
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlencode

from .gateway import Event, Response
from .sign_in import sign_in

Ask = Callable[[Event], Response]
# `path`, the field `username`, the fields `passwords`, and perhaps `is_form_encoded`.
Form = dict[str, Any]
PRIVILEGED = r"(?i)_?id|user_?id|(user_?)?roles?|groups?|scopes?|permissions?|(is_?)?(admin|staff|superuser)"
TOKEN = r"eyJ[\w-]*\.[\w-]+\.[\w-]+"
ID_CLAIMS = ("sub", "id", "_id", "uid", "userId", "user_id")


class Account(NamedTuple):
    id: str
    email: str | None
    roles: list[str]
    claims: dict[str, Any]


def random_password() -> str:
    """Nobody is told it. The start satisfies the usual rules for passwords."""
    return f"Aa1!{secrets.token_urlsafe(12)}"


def _submit(ask: Ask, form: Form, username: str, password: str, profile: dict[str, Any]) -> tuple[Response, str]:
    fields = {**profile, form["username"]: username, **dict.fromkeys(form["passwords"], password)}
    is_form = form.get("is_form_encoded")
    answer = ask(
        {
            "rawPath": form["path"],
            "headers": {"host": "localhost", "content-type": "application/x-www-form-urlencoded" if is_form else "application/json"},
            "body": urlencode(fields) if is_form else json.dumps(fields),
            "requestContext": {"http": {"method": "POST", "sourceIp": "0.0.0.0"}},
        }
    )
    return answer, base64.b64decode(answer["body"]).decode(errors="replace") if answer["isBase64Encoded"] else answer["body"]


def register(ask: Ask, form: Form, username: str, password: str, sub: str, profile: dict[str, Any]) -> None:
    """Raises what the app answered if it refused."""
    allowed = {name: value for name, value in profile.items() if not re.fullmatch(PRIVILEGED, name)}
    sign_in.sub = sub
    try:
        answer, body = _submit(ask, form, username, password, allowed)
    finally:
        sign_in.sub = None
    status = answer["statusCode"]
    if status >= 300:
        raise RuntimeError(f"{status} {body.strip()}" if status < 500 else str(status))


def _tokens_in(value: object) -> list[str]:
    """What looks like a token in it, apart from refresh tokens."""
    if isinstance(value, dict):
        value = [inner for name, inner in value.items() if "refresh" not in name.lower()]
    if isinstance(value, list):
        return [token for inner in value for token in _tokens_in(inner)]
    return re.findall(TOKEN, value) if isinstance(value, str) else []


def log_in(ask: Ask, form: Form, username: str, password: str | None) -> Account:
    """Without a password, the app's check of it is skipped."""
    sign_in.issued = ()
    sign_in.is_password_checked = password is None
    try:
        answer, text = _submit(ask, form, username, random_password() if password is None else password, {})
    finally:
        sign_in.is_password_checked = False
    body = json.loads(text) if text.startswith("{") else {"text": text}
    # The answer may repeat a name or a profile, and that can look like a token with any claims.
    payloads = [token.split(".")[1] for token in _tokens_in([body, answer["headers"]]) if token in sign_in.issued]
    if answer["statusCode"] >= 300 or not payloads:
        # The body is left out, since it may repeat the password.
        raise RuntimeError(f"The app's login answered {answer['statusCode']} and no token")

    issued = json.loads(base64.urlsafe_b64decode(payloads[0] + "=="))
    claims = {name: value for name, value in issued.items() if name not in ("iat", "nbf", "exp")}
    signed = [claims.get("sub"), claims, claims.get("user")]
    holders = [*signed, *_values_in([body, body.get("data")], "user")]
    ids = [value for value in _values_in(signed, *ID_CLAIMS) if isinstance(value, str | int)]
    given: object = next(iter(_values_in(holders, "role", "roles")), [])
    flagged = ["admin"] if True in _values_in(holders, "admin", "isAdmin", "is_admin") else []
    roles = [role for role in (*(given if isinstance(given, list) else [given]), *flagged) if isinstance(role, str)]
    return Account(str(ids[0]) if ids else username, next(iter(_values_in(holders, "email")), None), roles, claims)


def _values_in(holders: list[Any], *names: str) -> list[Any]:
    return [holder[name] for holder in holders if isinstance(holder, dict) for name in names if name in holder]
