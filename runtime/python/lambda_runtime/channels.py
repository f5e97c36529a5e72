"""Start-up asks for its queues and topics by creating them. The stack has done that, so no function needs the right to."""

import os
from typing import Any

from .state import state


def from_stack(aws: Any) -> Any:
    """On Lambda, stands in for a boto3 client or resource in a call of `create_queue` or `create_topic`."""
    return _Addresses(aws) if state.on_lambda else aws


class _Addresses:
    def __init__(self, aws: Any) -> None:
        self._aws = aws
        self._client = getattr(aws.meta, "client", aws)

    def create_queue(self, **request: Any) -> Any:
        url = f"{self._client.meta.endpoint_url.rstrip('/')}/{os.environ['STACK_ACCOUNT']}/{request['QueueName']}"
        return self._answer("QueueUrl", url) if self._aws is self._client else self._aws.Queue(url)

    def create_topic(self, **request: Any) -> Any:
        meta = self._client.meta
        arn = f"arn:{meta.partition}:sns:{meta.region_name}:{os.environ['STACK_ACCOUNT']}:{request['Name']}"
        return self._answer("TopicArn", arn) if self._aws is self._client else self._aws.Topic(arn)

    def _answer(self, field: str, address: str) -> Any:
        answer = {field: address, "ResponseMetadata": {"HTTPStatusCode": 200}}

        async def later() -> Any:
            return answer

        return later() if hasattr(self._client, "__aenter__") else answer
