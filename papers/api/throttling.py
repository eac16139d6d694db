"""The anonymous rate limit, counted in one fixed-size file that all worker processes share."""

import ipaddress
import logging
import os
import struct
from hashlib import blake2b
from time import time
from typing import Any

from django.conf import settings
from django.core.files import locks
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

logger = logging.getLogger(__name__)

# The client's hash, the start of its period, and its request count. On a collision the new client
# replaces the old, so the file never grows and no client is throttled for another's requests.
_SLOT = struct.Struct("<QdQ")
_SLOT_COUNT = 2**16


class AnonymousRateThrottle(BaseThrottle):
    """Replaces DRF's `AnonRateThrottle`, which trusts X-Forwarded-For and counts per process."""

    def allow_request(self, request: Request, view: Any) -> bool:
        self.delay = 0 if request.auth else count_request(request.META.get("REMOTE_ADDR", ""))
        return not self.delay

    def wait(self) -> float:
        return self.delay


def count_request(ip_address: str) -> float:
    """Count one request. Return the seconds until it would be allowed, or 0 if it is allowed."""
    if not settings.CATALOGUE_API_RATE:
        return 0
    try:
        return _increment_counter(ip_address, *settings.CATALOGUE_API_RATE)
    except OSError as error:
        logger.warning("Cannot update the rate limit counter: %s", error)
        return 0  # A full disk must not block reads.


def _increment_counter(ip_address: str, limit: int, period: int) -> float:
    key = f"{settings.SECRET_KEY} {_get_client_key(ip_address)}"
    client_hash = int.from_bytes(blake2b(key.encode(), digest_size=8).digest())
    offset = client_hash % _SLOT_COUNT * _SLOT.size
    descriptor = os.open(settings.CATALOGUE_HOME / "api-requests", os.O_RDWR | os.O_CREAT, 0o600)
    with open(descriptor, "r+b", buffering=0) as file:
        locks.lock(file, locks.LOCK_EX)
        file.seek(offset)
        stored_hash, start, count = _SLOT.unpack(file.read(_SLOT.size).ljust(_SLOT.size, b"\0"))
        now = time()
        if stored_hash != client_hash or not start <= now < start + period:
            start, count = now, 0
        if count >= limit:
            return start + period - now
        file.seek(offset)
        file.write(_SLOT.pack(client_hash, start, count + 1))
    return 0


def _get_client_key(ip_address: str) -> str:
    """Reduce an IPv6 address to its /64, since one subscriber can use any address in it."""
    if ":" not in ip_address:
        return ip_address
    try:
        parsed = ipaddress.IPv6Address(ip_address)
    except ValueError:
        return ip_address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
