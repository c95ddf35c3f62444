"""Customer ids as keyed hashes. Without the key, nobody can test whether an address is in a model."""

import hmac
import os

from basket.errors import ModelError, SettingError

VARIABLE = "BASKET_CUSTOMER_KEY"
_SHORTEST = 16


class CustomerKey:
    """The key in the environment."""

    def __init__(self) -> None:
        self._key = os.fsencode(os.environ.get(VARIABLE, "").strip())
        self.fingerprint = self.hash("\0fingerprint")[:8]
        """Stored with a model, to tell a wrong key from an unknown customer."""

    def hash(self, customer: str) -> str:
        return hmac.digest(self._key, customer.encode(errors="replace"), "sha256")[:16].hex()

    def check_strong(self) -> None:
        if len(self._key) < _SHORTEST:
            raise SettingError(
                f"Hashed histories need a secret of {_SHORTEST} or more characters in {VARIABLE}; "
                "make one with `openssl rand -hex 32`."
            )

    def check_fits(self, fingerprint: str) -> None:
        if fingerprint != self.fingerprint:
            raise ModelError(f"The customer ids are hashed; set {VARIABLE} to the key of their build.")
