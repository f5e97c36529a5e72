"""The user pool's triggers. Cognito has the passwords, and the app's own table goes on saying who each user is."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .accounts import Account, Ask, Form, log_in, random_password, register
from .aws import client
from .gateway import Event

# Ties a user of the pool to one of the app. Users cannot write it, and get no tokens without it.
USER_ID = "custom:user_id"
# Until the app has let a new user log in, `USER_ID` is this and the password that proves the new account theirs.
PENDING = "pending:"


@dataclass
class Triggers:
    ask: Ask
    login: Form
    groups: Sequence[str]
    uses_email: bool
    registration: Form | None = None

    def response_to(self, event: Event) -> dict[str, Any]:
        """Never log the event: it may hold a password."""
        source = event["triggerSource"]
        if source == "PreSignUp_SignUp":
            # The monolith sent no code to a new user either.
            return {"autoConfirmUser": True}
        if source == "PostConfirmation_ConfirmSignUp":
            self._sign_up(event)
        if source == "UserMigration_Authentication":
            return self._migrate(event, str(event["request"]["password"]))
        if source == "UserMigration_ForgotPassword":
            return self._migrate(event, None)
        return self._describe_user(event) if source.startswith("TokenGeneration_") else {}

    def _username(self, event: Event) -> str:
        return str(event["request"]["userAttributes"]["email"] if self.uses_email else event["userName"])

    def _sign_up(self, event: Event) -> None:
        password = random_password()
        try:
            # Cognito calls again after five seconds, while the first call goes on. Registering twice would find the name taken.
            if any(attribute["Name"] == USER_ID for attribute in _admin(event, "admin_get_user")["UserAttributes"]):
                return
            _link(event, PENDING + password)
            account = self._new_account(event, password)
        except Exception:
            # Cognito would keep the user, and the name may belong to someone who has yet to be migrated.
            _admin(event, "admin_delete_user")
            raise
        if account:
            _link(event, account.id)

    def _new_account(self, event: Event, password: str) -> Account | None:
        """Registers the user with the app. Gives their account, unless the app does not let them log in yet."""
        if not self.registration:
            raise RuntimeError("Users cannot register")
        request, username = event["request"], self._username(event)
        profile = json.loads((request.get("clientMetadata") or {}).get("profile", "{}"))
        register(self.ask, self.registration, username, password, request["userAttributes"]["sub"], profile)
        with contextlib.suppress(RuntimeError):
            return log_in(self.ask, self.login, username, password)
        try:
            log_in(self.ask, self.login, username, None)
        except RuntimeError:
            return None
        # Some apps answer a registration with success although the name is taken.
        raise RuntimeError("The name is taken")

    def _migrate(self, event: Event, password: str | None) -> dict[str, Any]:
        account = log_in(self.ask, self.login, event["userName"], password)
        email = event["userName"] if self.uses_email else account.email
        if not email and password is None:
            raise RuntimeError("There is no address to send a code to")
        if self.uses_email and password is None and not _is_same_address(event["userName"], account.email):
            raise RuntimeError("The account has another address")
        return {
            "userAttributes": {USER_ID: account.id, **({"email": email, "email_verified": "true"} if email else {})},
            "finalUserStatus": "RESET_REQUIRED" if password is None else "CONFIRMED",
            "messageAction": "SUPPRESS",
        }

    def _describe_user(self, event: Event) -> dict[str, Any]:
        linked = event["request"]["userAttributes"].get(USER_ID)
        if not linked:
            raise RuntimeError("This user has no account in the app")
        proof = linked.removeprefix(PENDING) if linked.startswith(PENDING) else None
        account = log_in(self.ask, self.login, self._username(event), proof)
        if proof is not None:
            _link(event, account.id)
        elif linked != account.id:
            raise RuntimeError("This name now belongs to another account in the app")

        memberships = event["request"]["groupConfiguration"].get("groupsToOverride") or []
        for group in self.groups:
            if (group in account.roles) != (group in memberships):
                _admin(event, "admin_add_user_to_group" if group in account.roles else "admin_remove_user_from_group", GroupName=group)
        return {
            "claimsOverrideDetails": {
                # As JSON, because these claims can only be strings.
                "claimsToAddOrOverride": {USER_ID: account.id, "app_claims": json.dumps(account.claims)},
                "groupOverrideDetails": {"groupsToOverride": account.roles},
            }
        }


def _is_same_address(typed: str, stored: str | None) -> bool:
    """A database may take `ana@exämple.com` for `ana@example.com`, and the code for a reset would go to the first."""
    return typed == stored or (typed.isascii() and typed.lower() == (stored or typed).lower())


def _admin(event: Event, action: str, **more: object) -> Any:
    return getattr(client("cognito-idp"), action)(UserPoolId=event["userPoolId"], Username=event["userName"], **more)


def _link(event: Event, user_id: str) -> None:
    _admin(event, "admin_update_user_attributes", UserAttributes=[{"Name": USER_ID, "Value": user_id}])
