from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from basket.cli.flags import BUILDING, K, Orders, Reading
from basket.cli.orders import check_spared
from basket.cli.output import Output, Showing, print_table, progress, say
from basket.settings.evaluation import EvaluationSettings
from basket.settings.reading import ReadSettings

if TYPE_CHECKING:
    import polars as pl

_TITLES = {
    "cart": "Cart completion: find one hidden item, given the rest ({cases:,} carts)",
    "next_basket": "Next basket: a returning customer's next order ({cases:,} customers)",
    "new_items": "New to the customer: the part of that order never bought before ({cases:,} customers)",
    "complements": "Complements: an order's other product types, given one of its lines ({cases:,} lines)",
    "switch": "Switches: what a customer bought next in place of a product of that type ({cases:,} switches)",
    "liked": "Liked: a customer's held-out liked items ({cases:,} customers)",
    "rating": "Predicted ratings: root mean squared error ({cases:,} held-out ratings)",
}
_LEGEND = (
    "In brackets: 95% intervals. coverage: share of the catalogue ever recommended. bias: popularity of what "
    "was recommended over that of what was bought. fallback: share of places filled with best sellers. "
    "excess: purchases beyond chance in 100 of the item's orders."
)


@dataclass(frozen=True, kw_only=True)
class _Flags(EvaluationSettings):
    k: Annotated[int, K] = EvaluationSettings.k


def evaluate(
    *files: Orders,
    settings: Annotated[_Flags, BUILDING] = _Flags(),
    reading: Reading = ReadSettings(),
    output: Showing = Output(),
) -> None:
    """Build on your earlier orders, and compare every method on the latest."""
    from basket.evaluation import comparing

    check_spared(files, reading, output.output)
    with progress("Evaluating"):
        results = comparing.evaluate(list(files), **reading.options(), **settings.options())
    if not output.is_printed:
        output.show(results)
        return
    for (task,), rows in results.group_by("task", maintain_order=True):
        if task == "rating":
            table = rows.select("method", RMSE="rmse").sort("RMSE", maintain_order=True)
        else:
            rows = rows.sort(
                "excess" if task == "complements" else "ndcg", descending=True, maintain_order=True
            )
            table = _readable(rows, settings.k)
            if task == "complements":
                table = table.with_columns(rows["excess"].round(1))
        print_table(table[: output.top], title=_TITLES[task].format(cases=rows["cases"][0]))
        print(flush=True)
    say(_LEGEND)


def _readable(rows: pl.DataFrame, k: int) -> pl.DataFrame:
    import polars as pl

    def with_interval(row: dict[str, float], metric: str) -> str:
        low, high = (f"{row[f'{metric}_{end}']:.3f}".removeprefix("0") for end in ("low", "high"))
        return f"{row[metric]:.3f} ({low}-{high})"

    return pl.DataFrame(
        {
            "method": row["method"],
            **{f"{name}@{k}": with_interval(row, name.lower()) for name in ("Recall", "MRR", "NDCG")},
            "coverage": f"{row['coverage']:.0%}",
            "bias": f"{row['popularity_bias']:.1f}",
            "fallback": f"{row['fallback']:.0%}",
        }
        for row in rows.iter_rows(named=True)
    )
