import os
import re
import subprocess
import sys
from pathlib import Path

import basket

CHECKOUT = Path(__file__).parents[2]


def test_the_cron_line_works_as_it_is_and_a_bad_export_changes_nothing(tmp_path):
    (tmp_path / "basket" / ".venv").mkdir(parents=True)
    (tmp_path / "basket" / ".venv" / "bin").symlink_to(Path(sys.executable).parent)
    script = tmp_path / "basket" / "pipelines" / "nightly.sh"
    script.parent.mkdir()
    script.symlink_to(CHECKOUT / "pipelines" / "nightly.sh")
    (tmp_path / "orders.csv").write_bytes((CHECKOUT / "data" / "synthetic-orders.csv").read_bytes())
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "stock.csv").write_text("sku,stock\nCOF-1010,0\n")
    line = re.search(r"30 3 \* \* \* (.*)", script.read_text())[1]

    def night():
        environment = os.environ | {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
        return subprocess.run(["sh", "-c", line], env=environment, cwd=tmp_path).returncode

    assert night() == 0, (tmp_path / "shop.log").read_text()
    model = basket.load(tmp_path / "shop" / "model")
    assert {each.item for each in model.also_bought("COF-1008")} & {"COF-1009", "COF-1010"} == {"COF-1009"}
    assert (tmp_path / "shop" / "tables" / "rules.parquet").exists()

    (tmp_path / "orders.csv").write_text("")
    assert night() == 2
    assert basket.load(tmp_path / "shop" / "model").version.id == model.version.id
