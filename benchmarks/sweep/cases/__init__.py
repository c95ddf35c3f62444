"""The cases, by topic. Importing them runs no polars query, as calls are timed in forks of this process."""

from benchmarks.sweep.cases import (
    building,
    decisions,
    lookups,
    mining,
    processes,
    questions,
    reading,
    routes,
    writing,
)

CASES = [
    case
    for topic in (reading, mining, questions, decisions, building, lookups, writing, processes, routes)
    for case in topic.CASES
]
