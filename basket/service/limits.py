"""What one request may ask for. The types carry the limits into validation and the OpenAPI document."""

from typing import Annotated

from msgspec import Meta

from basket.experiments.events import Key

MAX_K = 100
MAX_IDS = 500
MAX_ID_LENGTH = 1000
MAX_BATCH = 100
MAX_EVENTS, MAX_KEYLESS_EVENTS = 5000, 100
MAX_FIELDS = 50
MAX_CONDITIONS = 8
MAX_BODY_BYTES = 1 << 20
MAX_MERCHANDISING_BYTES = 64 << 20
BODY_SECONDS, SLOWEST_BYTES_A_SECOND = 10, 1000
"""A body may pause this long, or fall this far behind the slowest rate."""
MAX_RECOMMENDERS = 1000
MAX_NAMED_PARTS = 16

Text = Annotated[str, Meta(max_length=MAX_ID_LENGTH)]
Id = Text | int
Ids = Annotated[list[Id], Meta(max_length=MAX_IDS)]
Names = Annotated[list[Text], Meta(max_length=MAX_FIELDS)]
Conditions = Annotated[list[Annotated[str, Meta(max_length=200)]], Meta(max_length=MAX_CONDITIONS)]
Count = Annotated[int, Meta(ge=1, le=MAX_K)]
Money = Annotated[float, Meta(ge=0, lt=1e15)]
Visitor = Annotated[
    Key | None, Meta(description="Who will see the list. It decides their `arm` of an experiment.")
]
Weights = Annotated[dict[Text, Annotated[float, Meta(gt=0, le=1000)]], Meta(max_length=MAX_IDS)]
