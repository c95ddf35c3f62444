"""What held-out orders say of a product page's complements and alternatives."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.csr import CSR, row_numbers
from basket.data.product_types import groups_at
from basket.evaluation.tasks import Case, Lookup, Task
from basket.methods.fitting.sample import sample
from basket.ranking import Recommendation

if TYPE_CHECKING:
    from basket.model import Model


def compare_pages(
    model: "Model", train: Baskets, test: Baskets, k: int, limit: int, random: np.random.Generator
) -> Iterator[dict[str, Any]]:
    """Rows for the tasks `complements` and `switch`."""

    def also_bought(case: Case, **filters: Any) -> Sequence[Recommendation]:
        return model.also_bought(case.known[0], k, **filters)

    goes_with: dict[str, Lookup] = {
        "complements": lambda case: model.complements(case.known[0], k),
        "also_bought": partial(also_bought, across="type"),
        "best_sellers": lambda case: model.best_sellers(k, exclude=case.known),
    }
    task = complement_task(test, limit, random)
    codes = np.array([test.code_of[str(case.known[0])] for case in task.cases], np.int64)
    for name, method in goes_with.items() if task.cases else ():
        lists = [_codes(test, method(case)) for case in task.cases]
        excess = float(excesses(test, codes, lists).mean())
        yield {"task": task.name, "method": name, **task.measure(method, model, k), "excess": excess}
    task = switch_task(train, test, limit, random)
    replaces: dict[str, Callable[[Case], Sequence[Recommendation]]] = {
        "alternatives": lambda case: model.alternatives(case.known, k),
        "also_bought": also_bought,
    }
    for name, method in replaces.items() if task.cases else ():
        yield {"task": task.name, "method": name, **task.measure(method, model, k)}


def excesses(test: Baskets, codes: NDArray[np.integer], lists: list[list[int]]) -> NDArray[np.float64]:
    """For each item: the purchases of its list's products in 100 of its orders, beyond those expected from
    the orders' sizes and the products' shares of all lines."""
    orders = CSR.of(test)
    matrix = orders.matrix(np.float32(1))
    by_item, case = matrix.T.tocsr(), row_numbers(np.array(list(map(len, lists)), np.int64))
    listed = np.array([code for each in lists for code in each], np.int64)
    pairs, pair = np.unique(np.column_stack((codes[case], listed)), axis=0, return_inverse=True)
    blocks = np.array_split(pairs, len(pairs) // 2000 + 1)
    together = np.concatenate(
        [by_item[block[:, 0]].multiply(by_item[block[:, 1]]).sum(1) for block in blocks]
    )
    expected = orders.per_item(orders.sizes - 1)[codes[case]] * orders.counts[listed] / len(orders.codes)
    return 100 * np.bincount(case, together[pair.ravel()] - expected, len(codes)) / orders.counts[codes]


def complement_task(test: Baskets, limit: int, random: np.random.Generator) -> Task:
    """Given one line of an order, name its products of other types."""
    types, ids, order = groups_at(test.catalogue), test.catalogue["item"], row_numbers(test.sizes)
    cases, clusters = [], []
    for line in sample(np.flatnonzero(test.sizes[order] > 1), limit, random):
        code, row = test.codes[line], order[line]
        others = test.codes[test.offsets[row] : test.offsets[row + 1]]
        if wanted := set(ids.gather(others[types[others] != types[code]])):
            cases.append(Case(None, [ids[int(code)]], wanted))
            clusters.append(test.owners[row])
    return Task("complements", cases, np.array(clusters, np.int64))


def switch_task(train: Baskets, test: Baskets, limit: int, random: np.random.Generator) -> Task:
    """A customer's next order of a type has a product that the last one lacked: name it, given an old one."""
    types, ids = groups_at(test.catalogue), test.catalogue["item"]
    customers = pl.concat([train.orders["customer"], test.orders["customer"]])
    order, codes = row_numbers(np.append(train.sizes, test.sizes)), np.append(train.codes, test.codes)
    lines = pl.DataFrame(
        {"customer": customers.gather(order), "type": types[codes], "order": order, "code": codes}
    )
    bought = lines.drop_nulls().group_by("customer", "type", "order", maintain_order=True).agg("code")
    # Sorted, a customer's last order of a type is in the row above. A window for each pair is far slower.
    bought = bought.with_row_index().sort("customer", "type", "order")
    again = pl.all_horizontal(pl.col(key) == pl.col(key).shift() for key in ("customer", "type"))
    repeats = bought.with_columns(old=pl.col("code").shift()).filter(again, pl.col("order") >= len(train))
    switches = repeats.sort("index").select(
        "customer", "order", "old", new=pl.col("code").list.set_difference(pl.col("old"))
    )
    switches = switches.filter(pl.col("new").list.len() > 0)
    switches = switches[sample(np.arange(switches.height), limit, random)]
    cases = [
        Case(customer, [ids[old[random.integers(len(old))]]], {ids[new[random.integers(len(new))]]})
        for customer, _, old, new in switches.iter_rows()
    ]
    return Task("switch", cases, test.owners[switches["order"].to_numpy() - len(train)])


def _codes(baskets: Baskets, found: Sequence[Recommendation]) -> list[int]:
    return [baskets.code_of[str(each.item)] for each in found]
