import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

from basket.cli.output import OUTPUT, plain, progress, say
from basket.cli.recommend import recommend


def demo(
    *,
    output: Annotated[Path, OUTPUT] = Path("basket-demo"),
    orders: int = 20_000,
    items: int = 400,
    seed: int = 0,
) -> None:
    """Invent a shop, export its orders, build a model and a report from them, and look up a product.

    Parameters
    ----------
    output
        The folder for the export, the model and the report.
    orders
        The number of orders.
    items
        The number of products.
    seed
        Another seed gives another year of orders.
    """
    from basket.demo import generate_shop, write_export
    from basket.model.store import check_writable
    from basket.reporting import report
    from basket.training import build

    export, folder = output / "synthetic-orders.csv", output / "model"
    check_writable(folder)
    with progress("Inventing a shop"):
        shop = generate_shop(orders, items, seed=seed)
        write_export(shop, export)
    say(f"Wrote {orders:,} synthetic orders of a kitchen and home shop to {export}.")
    with progress("Building the model"):
        model = build(export, folder)
    with progress("Writing the report"):
        report(model, output / "report.html", title="A synthetic kitchen and home shop")
    say()

    item, companion, _ = shop.bundles[0]
    recommend(folder, item=(item,), k=5)
    found = sum(
        {each.item for each in model.bought_together(first)} == set(rest) for first, *rest in shop.bundles
    )
    print(f"\nThe model found {found} of the {len(shop.bundles)} bundles that were planted in the orders.")
    print(plain(f"Open {output / 'report.html'} in a browser for the whole picture."))
    print("\nNext, try:")
    for arguments in (
        ["recommend", str(folder), "--item", item, "--item", companion],
        ["rules", str(export)],
        ["evaluate", str(export)],
        ["export", str(folder), "-o", str(output / "tables")],
        ["serve", str(folder)],
        ["build", "YOUR_ORDERS.csv", "-o", "my-model"],
    ):
        print(plain("  " + shlex.join([*_program(), *arguments])))


def _program() -> list[str]:
    """How to call this installation again, which may not be on the PATH."""
    if Path(sys.argv[0]).name == "__main__.py":
        return [sys.executable, "-m", "basket"]
    return ["basket" if shutil.which("basket") else sys.argv[0]]
