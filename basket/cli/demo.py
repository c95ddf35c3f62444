import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from basket.cli.output import OUTPUT, plain, progress, say
from basket.cli.recommend import recommend
from basket.errors import SettingError, for_shell

if TYPE_CHECKING:
    from basket.demo.shop import DemoShop
    from basket.model import Model


def demo(
    *,
    output: Annotated[Path, OUTPUT] = Path("basket-demo"),
    orders: int = 20_000,
    items: int = 400,
    seed: int = 0,
    experiment: bool = False,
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
    experiment
        Then run a holdout experiment on simulated shoppers, and show its results.
    """
    from basket.demo import generate_shop, write_export
    from basket.demo.head_start import head_start
    from basket.model import build
    from basket.model.store import check_writable
    from basket.reporting import report

    export, folder = output / "synthetic-orders.csv", output / "model"
    check_writable(folder)
    _check_is_a_demos(export, folder, output / "report.html")
    with progress("Inventing a shop"):
        shop = generate_shop(orders, items, seed=seed)
        export.unlink(missing_ok=True)  # an earlier demo's, which the guard would keep as its model's source
        write_export(shop, export)
    say(f"Wrote {orders:,} synthetic orders of a kitchen and home shop to {export}.")
    with progress("Building the model"), head_start():
        model = build(export, folder, catalogue=shop.types)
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
    if experiment:
        _show_experiment(shop, model, folder, output / "simulated-orders.csv", seed)
    print("\nNext, try:")
    for arguments in (
        ["recommend", str(folder), "--item", item, "--item", companion],
        ["rules", str(export)],
        ["evaluate", str(export)],
        ["export", str(folder), "-o", str(output / "tables")],
        ["serve", str(folder)],
        *([] if experiment else [["demo", "-o", str(output), "--experiment"]]),
        ["build", "YOUR_ORDERS.csv", "-o", "my-model"],
    ):
        print(plain("  " + for_shell(*_program(), *arguments)))


def _show_experiment(shop: "DemoShop", model: "Model", folder: Path, export: Path, seed: int) -> None:
    from basket.cli.experiment import results
    from basket.demo.shoppers import DAYS, run_experiment

    with progress("Simulating shoppers"):
        planted = run_experiment(shop, model, folder, export, seed)
    print(f"\nFor {DAYS} simulated days, half of the visitors saw recommendations.")
    print(plain(f"The shop's export of their orders is {export}."), end="\n\n")
    results(folder, export)
    print(f"The simulation's true lift was {planted:+.1%}.")
    print("With BASKET_API_KEY set, the service plots these results at /experiment.")


def _check_is_a_demos(export: Path, folder: Path, page: Path) -> None:
    """Only an earlier demo is replaced. Its model and its page stand beside the export that they are from."""
    from basket.model import store

    versions = (store.open_version(folder, name, quick=True) for name in store.version_ids(folder))
    sources = {
        Path(name).name for version in versions for name in version.info["report"]["sources"][:2] or [""]
    }
    if sources - {export.name}:
        raise SettingError(f"{folder} holds a model that is no demo's; give another folder with -o.")
    if page.exists() and not (sources or export.exists()):
        raise SettingError(f"{page} is no demo's report; give another folder with -o.")


def _program() -> list[str]:
    """How to call this installation again, which may not be on the PATH."""
    here = f"{Path.cwd()}\\"  # on Windows it often has a space, and PowerShell runs no quoted program
    if Path(sys.argv[0]).name == "__main__.py":
        return [sys.executable.removeprefix(here), "-m", "basket"]
    return ["basket" if shutil.which("basket") else sys.argv[0].removeprefix(here)]
