"""The request context: the model that answers a request, and what its caller may see."""

from dataclasses import dataclass, field

import msgspec

from basket.service.keys import Keys
from basket.service.live import Live
from basket.service.lockstep import Lockstep
from basket.service.metrics import Metrics
from basket.service.problems import RefusalError
from basket.service.product_json import ProductJson
from basket.service.recorder import Recorder
from basket.service.served_model import ServedModel
from basket.settings.serving import ServeSettings


@dataclass(frozen=True)
class Service:
    """What all requests of one process share."""

    settings: ServeSettings
    keys: Keys
    live: Live
    metrics: Metrics
    recorder: Recorder
    public_fields: frozenset[str]
    lockstep: Lockstep = field(default_factory=Lockstep)


class RequestContext(msgspec.Struct, gc=False):
    service: Service
    model: ServedModel
    products: ProductJson
    path_values: list[str]
    keyed: bool
    """The request carries a right key."""
    wrong_key: bool
    lookups: int = 0
    fallbacks: int = 0
    has_visitor: bool = False
    exposes: bool = False
    """The lookup makes its visitor count in the running experiment."""

    @property
    def sees_counts(self) -> bool:
        return self.keyed or self.service.settings.public_counts

    def sees_field(self, name: str) -> bool:
        return self.keyed or name in self.service.public_fields

    def require_key(self, what: str, parameter: str = "Authorization") -> None:
        if self.keyed:
            return
        if not self.service.keys:
            raise RefusalError(
                403, f"{what} is closed until the service has a key in BASKET_API_KEY.", parameter
            )
        raise RefusalError(401, f"{what} needs the key; send it as `Authorization: Bearer KEY`.", parameter)
