"""How the lookup service listens, and what it shows to whom."""

import re
from dataclasses import dataclass

from basket.errors import SettingError
from basket.settings.base import Settings
from basket.settings.lookup import comma_separated

_ORIGIN = re.compile(r"\*|https?://(\*\.)?[^/\s*]+")
_USUAL_PORT = re.compile(r"(https://.+):443$|(http://.+):80$")


@dataclass(frozen=True, kw_only=True)
class ServeSettings(Settings):
    host: str = "127.0.0.1"
    """Address to listen on; 0.0.0.0 opens the service to other machines."""
    port: int = 8000
    """Port to listen on; 0 takes a free one."""
    workers: int = 1
    """Number of processes. They share the model's memory."""
    key_file: str | None = None
    """File of secret keys, one a line. BASKET_API_KEY may hold one as well."""
    allow_origin: tuple[str, ...] = ()
    """Site whose pages may call the service, as https://shop.example."""
    public_field: tuple[str, ...] = ("name", "price", "category", "url", "image")
    """Catalogue column that a caller without the key may see. Naming any replaces this list."""
    public_counts: bool = False
    """Show absolute sales counts to callers without the key."""
    public_events: bool = False
    """Take events without the key even while no experiment runs."""
    max_age: int = 0
    """Seconds for which browsers and CDNs may reuse a public reply without asking again."""
    cache_mb: int = 32
    """Size of each worker's reply cache; 0 switches it off."""

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65535:
            raise SettingError(f"The port is {self.port}; give one from 0 to 65535.")
        self.check_at_least(1, "workers")
        self.check_at_least(0, "max_age", "cache_mb")
        if secret := {"cost", "margin"} & {name.lower() for name in self.public_fields}:
            raise SettingError(
                f"The field {min(secret)} always needs the key; leave it out of --public-field."
            )
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise SettingError(
                    f"{origin!r} is no origin; write it as https://shop.example, with no path."
                )

    @property
    def origins(self) -> list[str]:
        """As browsers send them: in lower case, and without the usual port."""
        return [
            _USUAL_PORT.sub(r"\1\2", each.rstrip("/").lower()) for each in comma_separated(self.allow_origin)
        ]

    @property
    def public_fields(self) -> tuple[str, ...]:
        return comma_separated(self.public_field)
