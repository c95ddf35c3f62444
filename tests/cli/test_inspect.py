import json

ORDERS = """Invoice;SKU;Description;Qty;Unit price;Date;Remark
1;A;\x1b[31m[bold]Apple;2;1,50;13.01.2025;
1;POST;Postage;1;4,90;13.01.2025;
2;A;\x1b[31m[bold]Apple;1;1,50;14.01.2025;
2;B;Bread;1;3,00;14.01.2025;
"""


def test_inspect_shows_what_was_understood(cli, tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    shown = cli("inspect", tmp_path / "orders.csv")
    lines = [" ".join(line.split()) for line in shown.stdout.splitlines()]
    assert (shown.returncode, shown.stderr) == (0, "")
    for expected in ["order Invoice --order", "decimal , --decimal", "4 read", "3 kept", "Revenue 7.50"]:
        assert expected in lines
    assert "1 dropped: shipping POST Postage" in lines
    assert "Dates 2025-01-13 to 2025-01-14" in lines
    assert "[bold]Apple" in shown.stdout and "\x1b" not in shown.stdout


def test_inspect_takes_flags_and_a_pipe_and_prints_json(cli):
    shown = cli(
        "inspect",
        "-",
        "--json",
        "--keep-items",
        "POST",
        "--since",
        "2025-01-13",
        "--where",
        "Qty<2",
        input=ORDERS,
    )
    found = json.loads(shown.stdout)
    assert found["dropped"] == {"outside --where Qty<2": 1}
    assert (found["revenue"], found["sizes"]["largest"], len(found["best_sellers"])) == (9.4, 2, 3)


def test_a_mistake_is_one_sentence(cli, tmp_path):
    shown = cli("inspect", tmp_path / "gone.csv")
    assert (shown.returncode, shown.stdout, shown.stderr.count("\n")) == (2, "", 1)
