"""The secret keys. Only their digests are kept, so no log or traceback can show one."""

import hashlib
import hmac
import logging
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from basket.errors import SettingError

_SAFE_LENGTH = 16


@dataclass(frozen=True)
class Keys:
    digests: tuple[bytes, ...] = field(default=(), repr=False)

    @classmethod
    def find(cls, key_file: str | None) -> Self:
        """From BASKET_API_KEY and the file, of which several lines let a new key overlap the old."""
        keys = [key] if (key := os.environ.get("BASKET_API_KEY", "").strip()) else []
        if key_file is not None:
            keys += _read_keys(Path(key_file))
        if not all(key.isascii() and key.isprintable() for key in keys):
            raise SettingError("A key holds a character that HTTP headers cannot carry; keep to plain ASCII.")
        if any(len(key) < _SAFE_LENGTH for key in keys):
            logging.getLogger("basket").warning("A key of under %d characters can be guessed.", _SAFE_LENGTH)
        return cls(tuple(hashlib.sha256(key.encode()).digest() for key in keys))

    def __bool__(self) -> bool:
        return bool(self.digests)

    def accept(self, token: str) -> bool:
        """In a time that tells nothing of a key, its length included."""
        digest = hashlib.sha256(token.encode()).digest()
        return sum(hmac.compare_digest(digest, known) for known in self.digests) > 0


def _read_keys(path: Path) -> list[str]:
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except OSError as error:  # the name is not repeated: it may be the key itself, given by mistake
        raise SettingError(f"Cannot read the key file ({error.strerror}); check --key-file.") from None
    except UnicodeDecodeError:
        raise SettingError("The key file is not UTF-8 text; save it as that, one key a line.") from None
    keys = [line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if not keys:
        raise SettingError("The key file holds no key; write one into it, or leave out --key-file.")
    return keys
