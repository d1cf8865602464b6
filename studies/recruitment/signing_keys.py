"""The public keys that a platform signs its links with."""

import logging
import threading
import time
from functools import cache

import jwt

from studies.recruitment.base import Refused

logger = logging.getLogger(__name__)

LIFETIME_S = 6 * 3600
TIMEOUT_S = 5
# How long after one thread began to ask the others still wait for its reply.
PATIENCE_S = 0.5


class SigningKeys:
    """One thread at a time asks for them, since each that waits for a silent server stores no answers."""

    def __init__(self, url: str) -> None:
        self._client = jwt.PyJWKClient(url, lifespan=LIFETIME_S, timeout=TIMEOUT_S)
        self._asking = threading.Lock()
        self._asked_at = 0.0
        self._known: dict[str, jwt.PyJWK] = {}

    def key_for(self, token: str) -> jwt.PyJWK:
        """While the platform is out of reach, the keys that it gave last still serve."""
        key_id = jwt.get_unverified_header(token).get("kid", "")
        if self._asking.acquire(timeout=max(self._asked_at + PATIENCE_S - time.monotonic(), 0)):
            try:
                self._ask(key_id)
            finally:
                self._asking.release()
        if key := self._known.get(key_id):
            return key
        raise Refused("unavailable")

    def _ask(self, key_id: str) -> None:
        self._asked_at = time.monotonic()
        try:
            self._client.get_signing_key(key_id)
            self._known = {str(key.key_id): key for key in self._client.get_signing_keys()}
        except (jwt.PyJWKClientConnectionError, OSError, ValueError):
            logger.warning("Could not fetch the signing keys at %s", self._client.uri)


signing_keys = cache(SigningKeys)
