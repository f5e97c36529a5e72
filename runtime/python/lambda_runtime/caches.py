"""A cache that one route fills and another changes would go stale, since the two are separate functions."""

from collections.abc import Callable
from typing import Any, TypeVar

Cache = TypeVar("Cache")
_resets: list[Callable[[], object]] = []


def per_request(cache: Cache) -> Cache:
    """On Lambda, empties a cache after each request. In place of the cache it takes the function that empties it."""
    given: Any = cache
    _resets.append(getattr(given, "clear", given))
    return cache


def empty_caches() -> None:
    for reset in _resets:
        reset()
