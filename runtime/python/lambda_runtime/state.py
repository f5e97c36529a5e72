"""What this process is, which every other module here asks."""

from collections.abc import Callable


class State:
    on_lambda = False
    runs_setup = False
    # The endpoints that this function answers. None stands for all of them.
    endpoints: list[str] | None = None
    # The endpoint that the current request reached, if it is another function's.
    foreign_endpoint: str | None = None
    # The current request's token, if the gateway's authorizer has verified it.
    authorized_token: str | None = None

    def __init__(self) -> None:
        self.jobs: dict[str, Callable[[], object]] = {}


state = State()


def on_lambda() -> bool:
    return state.on_lambda


def skips_setup() -> bool:
    """True on Lambda, where tables and schemas are not set up on each cold start."""
    return state.on_lambda and not state.runs_setup
