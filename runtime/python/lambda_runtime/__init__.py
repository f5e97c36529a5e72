"""What the app's own code uses to run on Lambda. Outside Lambda, all of it lets the app run as one process."""

from .caches import per_request
from .channels import from_stack
from .environment import aws_options, setting
from .handlers import serve, serve_calls, serve_job, serve_proxy, serve_queue, serve_setup, serve_triggers
from .sessions import stored_sessions
from .sign_in import cognito_manager, cognito_token, issued_token, new_user_id, password_check, password_differs, password_matches
from .slots import endpoint, gate, scheduled, scheduled_job
from .state import on_lambda, skips_setup
from .uploads import with_uploads
from .work import queued, queued_if_plain, remote, remote_if_plain
from .worker_queues import drained

__all__ = [
    "aws_options",
    "cognito_manager",
    "cognito_token",
    "drained",
    "endpoint",
    "from_stack",
    "gate",
    "issued_token",
    "new_user_id",
    "on_lambda",
    "password_check",
    "password_differs",
    "password_matches",
    "per_request",
    "queued",
    "queued_if_plain",
    "remote",
    "remote_if_plain",
    "scheduled",
    "scheduled_job",
    "serve",
    "serve_calls",
    "serve_job",
    "serve_proxy",
    "serve_queue",
    "serve_setup",
    "serve_triggers",
    "setting",
    "skips_setup",
    "stored_sessions",
    "with_uploads",
]
