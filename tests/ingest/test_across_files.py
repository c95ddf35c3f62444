"""The same number may be another order, a copy or a part; and each file has its own spelling."""

import random
from datetime import datetime, timedelta

import pytest

import basket
from basket.errors import InputError
from tests.ingest.test_partitioned import assert_alike

HEADER = "order,date,customer,sku,price"


def sales(store, orders=range(1, 31), date="%Y-%m-%d %H:%M", guests=False, hours=7):
    """Each store sells the same six products, and counts its orders from 1."""
    rows = []
    for number in orders:
        rng = random.Random(f"{store}{number}")
        time = datetime(2025, 3, 13) + timedelta(
            hours=hours * number + (store == "S") * 9, minutes=rng.randrange(59)
        )
        customer = "" if guests else f"{store}{number % 7}"
        rows += [
            f"{number},{time:{date}},{customer},{sku},2" for sku in rng.sample("ABCDEF", rng.randint(1, 4))
        ]
    return rows


@pytest.fixture
def folder(save, tmp_path):
    def write(*files, header=HEADER):
        for n, rows in enumerate(files):
            save("\n".join([header, *rows]) + "\n", f"{n}.csv")
        return tmp_path

    return write


@pytest.mark.parametrize(
    "style", [{}, {"guests": True}, {"date": "%Y-%m-%d"}, {"date": "%Y-%m-%d", "guests": True}]
)
@pytest.mark.parametrize("options", [{}, {"order": "order"}])
def test_two_stores_files_are_not_merged(folder, style, options):
    north, south = sales("N", **style), sales("S", hours=11, **style)
    whole, _ = assert_alike(folder(north, south), **options)
    assert (len(whole), whole.report.revenue) == (60, 2 * len(north + south))
    assert whole.orders["order"].n_unique() == 60


def test_one_stores_files_overlap_beside_another_stores(folder):
    whole, _ = assert_alike(folder(sales("N", range(1, 21)), sales("N", range(11, 31)), sales("S")))
    assert (len(whole), whole.report.revenue) == (60, 2 * len(sales("N") + sales("S")))


@pytest.mark.parametrize("guests", [False, True])
def test_two_stores_in_one_file_are_not_merged(folder, guests):
    whole, _ = assert_alike(folder(sales("N", guests=guests) + sales("S", guests=guests)))
    assert len(whole) == 60


def test_nobody_gets_the_purchases_of_the_other_stores_customer(folder):
    north = [f"{n},2025-03-13,ann,TEA,2" for n in (1, 2, 3)]
    model = basket.build(folder(north, [f"{n},2025-03-13,bo,GIN,2" for n in (1, 2, 3)]))
    assert [model.buy_again(who, k=1)[0].item for who in ("ann", "bo")] == ["TEA", "GIN"]


def test_a_copy_in_another_time_zone_is_still_a_copy(folder):
    rows = sales("N", guests=True, hours=24)
    shifted = [row.replace(" 00:", " 08:") for row in rows]
    assert basket.read(folder(rows, shifted)).report.revenue == 2 * len(rows)


def test_shared_numbers_with_nothing_to_tell_them_apart_are_refused(folder):
    bare = [[",".join(row.split(",")[::3]) for row in sales(store)] for store in "NS"]
    with pytest.raises(InputError, match="store=north"):
        basket.read(folder(*bare, header="order,sku"))
    assert len(basket.read(folder(*bare, header="order,sku"), order="order").codes) > len(bare[0])


@pytest.mark.parametrize("again", [range(1, 31), range(20, 31), range(5, 8)])
@pytest.mark.parametrize("between", [[], [HEADER]])
def test_a_repeated_block_counts_once(folder, again, between):
    rows = sales("N")
    whole, _ = assert_alike(folder(rows + between + sales("N", again)))
    assert (len(whole), whole.report.revenue) == (30, 2 * len(rows))


def test_lines_of_an_order_that_lie_apart_all_count(folder):
    rows = sorted(sales("N"), key=lambda row: row.split(",")[3] > "C")
    assert basket.read(folder([*rows, rows[0]])).report.revenue == 2 * len(rows) + 2


@pytest.mark.parametrize("days", [range(1, 31), range(20, 27)])
def test_each_file_has_its_own_order_of_day_and_month(folder, days):
    british = sales("N", range(100, 130), date="%d/%m/%Y", hours=24)
    whole, _ = assert_alike(folder(british, sales("N", days, date="%m/%d/%Y", hours=24)))
    expected = [datetime(2025, 3, 13) + timedelta(days=n) for n in [*range(100, 130), *days]]
    assert whole.orders["time"].to_list() == expected


def test_each_file_has_its_own_decimal_mark(save, tmp_path):
    save("order;sku;price\n1;A;1.200\n1;B;2,50\n", "de.csv")
    save('order,sku,price\n2,A,"1,200"\n2,B,2.50\n3,B,1.200\n', "en.csv")
    assert assert_alike(tmp_path)[0].report.revenue == pytest.approx(2406.2)


@pytest.mark.parametrize("year", [2052, 2026, 1970])
def test_a_far_off_date_is_no_date(folder, year):
    rows = sales("N")
    rows[0] = rows[0].replace("2025", str(year))
    rows[-1] = f"99,{year}-03-20 10:00,N1,A,2"
    whole, _ = assert_alike(folder(rows), since="last 1 month")
    assert (whole.report.first.year, whole.report.last.year) == (2025, 2025)
    assert len(whole) >= 28
