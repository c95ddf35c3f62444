"""A year of a gift shop with long, alike names, 32 categories, a Christmas pair and a dropped product."""

import random
from datetime import datetime, timedelta

import polars as pl

LUNCH_BAG, DROPPED = "LUNCH BAG RED RETROSPOT", "JUMBO BAG WOODLAND ANIMALS"
BAGS = [
    LUNCH_BAG,
    DROPPED,
    "LUNCH BAG BLACK SKULL",
    "JUMBO BAG RED RETROSPOT",
    "RED RETROSPOT CHARLOTTE BAG",
    "LUNCH BOX WITH CUTLERY RETROSPOT",
    "WOODLAND WAREHOUSE MEMO BOARD WOMAN",
    "HAMMOCK WOMEN MOMENTUM WORKMANSHIP",
    "SMALL WHITE WOODEN HOME SWEET HOME",
    "WOODEN ROUNDERS GARDEN GAMES COMPENDIUM",
]
TEA = ["GREEN REGENCY TEACUP AND SAUCER", "SILVER SUGAR TONGS"]
CHRISTMAS = ["PAPER CHAIN KIT 50'S CHRISTMAS", "ADVENT CANDLE"]
CATEGORIES = dict.fromkeys(BAGS[:5], "Bags") | dict.fromkeys(BAGS[5:], "Home")
CATEGORIES |= dict(zip(TEA + CHRISTMAS, ["Cups", "Cutlery", "Paper", "Candles"], strict=True))
OTHERS = {f"Sundry {letter}": f"Aisle {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}
ORDERS, COUNTRIES = 2000, 11


def lines():
    lots, rows = random.Random(1), []
    categories = CATEGORIES | OTHERS
    for number in range(ORDERS):
        time, customer = datetime(2025, 1, 1) + timedelta(days=364 * number / ORDERS), lots.randrange(700)
        items = lots.sample(list(OTHERS), 3)
        for group, rate in ((BAGS, 0.1), (TEA, 0.04), (CHRISTMAS, 0.3 * (time.month > 10))):
            if lots.random() < rate:
                items += [item for item in group if lots.random() < 0.75]
        rows += [
            (number, time, f"C{customer}", f"Land {customer % COUNTRIES}", item, categories[item], 4.0, "GBP")
            for item in items
            if item != DROPPED or time.month < 6
        ]
    columns = ["order", "date", "customer", "country", "product", "category", "price", "currency"]
    return pl.DataFrame(rows, columns, orient="row")
