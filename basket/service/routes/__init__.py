"""Every route of the service, in the order of its documentation."""

from basket.service.routes import (
    catalogue,
    experiments,
    lookups,
    merchandising,
    named,
    operations,
    pages,
    ratings,
)

ENDPOINTS = [
    *lookups.ENDPOINTS,
    ratings.predict,
    *catalogue.ENDPOINTS,
    *named.ENDPOINTS,
    *merchandising.ENDPOINTS,
    *experiments.ENDPOINTS,
    *operations.ENDPOINTS,
]
ENDPOINTS += pages.endpoints(documented=ENDPOINTS)
