import os
import re
from typing import Any

from .state import state

# Loopback, or a name without dots, such as a Docker Compose service.
LOCAL_ENDPOINT = r"(\w+://)?(127\.[\d.]+|0\.0\.0\.0|\[::1\]|[\w-]+|host\.docker\.internal|[\w.-]*localhost[\w.-]*)(:\d+)?/?"
FROM_ROLE = ("endpoint_url", "aws_access_key_id", "aws_secret_access_key", "aws_session_token", "profile_name")


def aws_options(*, keep_region: bool = False, **options: Any) -> dict[str, Any]:
    """On Lambda, leaves out a local endpoint, fixed keys and the Region, so that boto3 uses the function's own."""
    endpoint = options.get("endpoint_url")
    # Another provider's endpoint needs its own keys.
    is_foreign = endpoint and not re.fullmatch(LOCAL_ENDPOINT, str(endpoint)) and ".amazonaws.com" not in str(endpoint)
    if not state.on_lambda or is_foreign:
        return options
    dropped = FROM_ROLE if keep_region else (*FROM_ROLE, "region_name")
    return {name: value for name, value in options.items() if name not in dropped}


def setting(name: str, default: str) -> str:
    return os.environ.get(name, default)
