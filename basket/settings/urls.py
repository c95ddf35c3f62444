"""URLs of databases and object stores, and how to speak of them without their secrets."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

_URL = re.compile(r"([a-z][a-z0-9+]+)://(?:(.*)@)?([^?]*)\??(.*)", re.IGNORECASE | re.DOTALL)
_SECRET_OPTION = re.compile("key|secret|token|pass|sig|credential|service_account", re.IGNORECASE)
DATABASES = ("sqlite", "postgresql", "postgres")


def scheme_of(place: str) -> str | None:
    """None for a path, such as C://orders.csv."""
    return url[1].lower() if (url := _URL.fullmatch(place)) else None


def is_database(place: str) -> bool:
    return scheme_of(place) in DATABASES


def shown(place: str) -> str:
    """The place for logs and records: a URL loses its user, password and parameters."""
    if not (url := _URL.fullmatch(place)):
        return place
    if scheme_of(place) == "sqlite":
        return place
    if "/" in (url[2] or "") and ":" not in url[2]:  # the @ is in the path
        return place.partition("?")[0]
    unclear = "?" in (url[2] or "")  # the @ may stand within a parameter, and a secret after it
    return f"{url[1]}://{'...' if unclear else url[3]}"


def complaint(error: Exception, place: str, options: Mapping[str, str] | None = None) -> str:
    """What a library says about a place, on one line, and without the secrets that it may quote."""
    secrets = [value for name, value in (options or {}).items() if _SECRET_OPTION.search(name)]
    if url := _URL.fullmatch(place):
        secrets.append((url[2] or "").partition(":")[2])
        parameters = re.findall(r"[?&]([^=&]*)=([^&]*)", place)
        secrets += [value for name, value in parameters if _SECRET_OPTION.search(name)]
    text = str(error).replace(place, shown(place))
    for secret in sorted({*secrets, *map(unquote, secrets)} - {""}, key=len, reverse=True):
        text = text.replace(secret, "***")
    return " ".join(text.split())[:400].rstrip(".")
