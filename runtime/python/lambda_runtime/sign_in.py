"""What the app's own sign-in code is passed through when Cognito has the users. Outside Lambda, none of it changes anything."""

import functools
import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from .state import state

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")
UUID = r"[\da-f]{8}(-?)([\da-f]{4}\1){3}[\da-f]{12}"


class SignIn:
    # No client reaches the function with the triggers, and the login that it runs may read back the token that it signed.
    gets_triggers = False
    # Only the pool's triggers set this, for a user whom Cognito has already authenticated.
    is_password_checked = False
    # Cognito's `sub`, while the app registers that user.
    sub: str | None = None
    # The tokens signed by the login that a trigger is running.
    issued: tuple[str, ...] = ()


sign_in = SignIn()


@functools.cache
def _pool() -> tuple[str, Any]:
    """Its issuer, and its keys."""
    from jwt import PyJWKClient

    pool = os.environ["USER_POOL_ID"]
    origin = f"https://cognito-idp.{pool.partition('_')[0]}.amazonaws.com"
    return f"{origin}/{pool}", PyJWKClient(f"{os.environ.get('AWS_ENDPOINT_URL', origin)}/{pool}/.well-known/jwks.json", lifespan=3600)


def _verified(token: str) -> dict[str, Any]:
    """The gateway's authorizer has checked the token on a protected route.

    Where sign-in is optional, and for a variant of a route that came through the catch-all, it is checked here.
    """
    import jwt

    try:
        if token == state.authorized_token:
            return dict(jwt.decode(token, options={"verify_signature": False}))
        if "USER_POOL_ID" not in os.environ:
            print("This function has no USER_POOL_ID, so it takes no token.", file=sys.stderr)
            return {}
        issuer, keys = _pool()
        key = keys.get_signing_key_from_jwt(token).key
        return dict(
            jwt.decode(token, key, ["RS256"], audience=os.environ["USER_POOL_CLIENT_ID"], issuer=issuer, options={"verify_iat": False})
        )
    except jwt.PyJWKClientConnectionError:
        raise
    except jwt.PyJWTError:
        return {}


def _app_claims(token: str) -> dict[str, Any] | None:
    claims = _verified(token)
    # The authorizer also takes access tokens, which say nothing of the app's user.
    if claims.get("token_use") != "id" or "app_claims" not in claims:
        return None
    return {**json.loads(claims["app_claims"]), "iat": claims["iat"], "exp": claims["exp"]}


def cognito_token(decode: Function) -> Function:
    """On Lambda, a `jwt.decode` that takes only the user pool's ID tokens, and returns the claims that the app's login signed."""

    def read(token: str = "", *_args: object, jwt: str = "", **_kwargs: object) -> Any:
        # Nothing is signed with that key, so the library refuses the token in the way that the code around it expects.
        return _app_claims(token or jwt) or decode(token or jwt, os.urandom(32).hex(), algorithms=["HS256"])

    return cast(Function, read) if state.on_lambda and not sign_in.gets_triggers else decode


def cognito_manager(manager: Value) -> Value:
    """The same, for Flask-JWT-Extended's `JWTManager`."""
    if not state.on_lambda or sign_in.gets_triggers:
        return manager
    import jwt

    return cast(Value, type("JWTManager", (cast(type, manager),), {"_decode_jwt_from_config": staticmethod(cognito_token(jwt.decode))}))


def issued_token(token: Value) -> Value:
    """Shows a trigger the token that login signs."""
    if sign_in.gets_triggers:
        sign_in.issued += (token.decode() if isinstance(token, bytes) else str(token),)
    return token


def password_check(check: Function) -> Function:
    """Passes when a trigger calls the login for a user whom Cognito has authenticated."""
    result = (True, None) if getattr(check, "__name__", "") == "verify_and_update" else True
    return cast(Function, lambda *_args, **_kwargs: result) if sign_in.is_password_checked else check


def password_matches(is_same: bool) -> bool:
    return sign_in.is_password_checked or is_same


def password_differs(is_other: bool) -> bool:
    return not sign_in.is_password_checked and is_other


def new_user_id(made: Value) -> Value:
    """Cognito's `sub` in place of the UUID, and written as that is."""
    sub, sign_in.sub = sign_in.sub, None
    if sub is None:
        return made
    return cast(Callable[[str], Value], type(made))(re.sub(UUID, lambda found: sub.replace("-", found[1]), str(made)))
