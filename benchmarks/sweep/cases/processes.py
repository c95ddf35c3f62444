"""Commands and whole scripts: a new process each, from a file to a file."""

from benchmarks.sweep.case import Beside, Case, floor, peer
from benchmarks.sweep.cases.mining import COUNT, TAIL_COUNT
from benchmarks.sweep.commands import command, script
from benchmarks.sweep.inputs import PLATFORMS

_READS_ORDERS = floor("polars starts and reads the file", script("read_files.py", "<orders.csv"))
_READS_MODEL = floor("polars starts and reads the model", script("read_files.py", "<model"))
_READS_RATINGS = floor("polars starts and reads the model", script("read_files.py", "<ratings-model"))
_RULES = f"--min-count {COUNT} --min-confidence 0.3 --max-consequent 1 -o >rules.csv"
_FILES, _TAIL = (f"<orders.csv >rules.csv {count}" for count in (COUNT, TAIL_COUNT))
_PYFIM = peer("pyfim", script("pyfim_rules.py", _FILES))
_MLXTEND = peer("pandas and mlxtend", script("mlxtend_rules.py", f"{_FILES} mlxtend"))
_BASKET = script("basket_rules.py", _FILES)


def _on_orders(name: str, options: str, beside: Beside = _READS_ORDERS, shop: str = "market") -> Case:
    return Case(name, command(f"{name} <orders.csv {options}"), beside, shop)


def _on_model(name: str, arguments: str) -> Case:
    return Case(name, command(arguments), _READS_MODEL)


CASES = [
    Case("rules", _BASKET, _PYFIM),
    Case(
        "rules-long-tail",
        script("basket_rules.py", _TAIL),
        peer("pyfim", script("pyfim_rules.py", _TAIL)),
        "bazaar",
    ),
    Case("rules-mlxtend", _BASKET, _MLXTEND, "kiosk"),
    Case("drop-in", script("mlxtend_rules.py", f"{_FILES} basket.compat.mlxtend"), _MLXTEND, "kiosk"),
    _on_orders("rules", _RULES, _PYFIM),
    _on_orders("inspect", ""),
    _on_orders("itemsets", f"--min-count {COUNT} -o >itemsets.csv"),
    _on_orders("utility", "-o >itemsets.csv"),
    _on_orders("profile", ""),
    _on_orders("categories", f"--max-len 3 {_RULES}"),
    _on_orders("segments", f"--by store {_RULES}"),
    _on_orders("changes", _RULES),
    _on_orders("substitutes", "-o >pairs.csv"),
    _on_orders("later", f"--min-count {COUNT} -o >pairs.csv"),
    _on_orders("sequences", "-o >sequences.csv"),
    _on_orders("sequential-rules", "--max-gap 90 -o >rules.csv"),
    _on_orders("offers", f"--min-count {COUNT} -o >offers.csv"),
    _on_orders("promotions", "--promotions <promotions.csv -o >effects.csv", shop="chain"),
    _on_orders("delisting", "-o >products.csv"),
    _on_orders("segment-items", "--by store -o >items.csv"),
    _on_orders("matrix", "-o >baskets.mtx"),
    _on_orders("build", "-o >model", shop="kiosk"),
    _on_orders("evaluate", "--max-cases 500", shop="kiosk"),
    Case("remeasure", command("remeasure <rules.csv <orders.csv -o >rules.csv"), _READS_ORDERS),
    Case("run", command("run <job.toml"), _READS_ORDERS, "kiosk"),
    _on_model("recommend", "recommend <model --item {item}"),
    _on_model("recommend-complements", "recommend <model --item {item} --lookup complements"),
    _on_model("recommend-alternatives", "recommend <model --item {item} --lookup alternatives"),
    _on_model("recommend-across", "recommend <model --item {item} --across type"),
    _on_model("recommend-margin", "recommend <shop-model --item {item} --prefer-margin 1"),
    Case(
        "predict",
        command("predict <ratings-model --customer {customer} --item {item}"),
        _READS_RATINGS,
        "club",
    ),
    _on_model("report", "report <model -o >report.html"),
    _on_model("export", "export <model -o >tables"),
    _on_model("export-sqlite", "export <model -o sqlite:///{out}/shop.db"),
    _on_model("export-elasticsearch", "export <model also-bought --format elasticsearch -o >bulk.ndjson"),
    _on_model("export-email", "export <shop-model email --shop-url https://shop.example -o >email.csv"),
    *(
        _on_model(
            f"export-{name}",
            f"export <shop-model --format {name} --catalogue <{name}.csv --replace-links -o >links.csv",
        )
        for name in PLATFORMS
    ),
    Case("experiment-results", command("experiment results <<experiment-model <orders.csv"), _READS_ORDERS),
    _on_model("merchandise", "merchandise feed <<model <stock.csv"),
    _on_model("versions", "versions list <model"),
    _on_model("erase", "erase <<model {customer}"),
]
