"""What the invented shop sells: each kind of product, under each of its brands."""

import numpy as np
import polars as pl

# Category -> its kinds of product with a usual price, the more popular first. All have the same number.
# fmt: off
KINDS = {
    "Coffee": {
        "Espresso Beans": 9, "Stoneware Mug": 11, "Decaf Blend": 9, "French Press": 28, "Hand Grinder": 42,
        "Milk Jug": 13, "Moka Pot": 26, "Pour-Over Dripper": 19, "Paper Filters": 5, "Gooseneck Kettle": 48,
    },
    "Tea": {
        "Breakfast Tea": 6, "Earl Grey": 6, "Glass Teapot": 27, "Teacup and Saucer": 14, "Mint Infusion": 5,
        "Tea Strainer": 6, "Tea Caddy": 10, "Matcha Powder": 18, "Bamboo Whisk": 12, "Matcha Bowl": 21,
    },
    "Baking": {
        "Bread Flour": 4, "Baking Paper": 4, "Mixing Bowl": 17, "Loaf Tin": 12, "Rolling Pin": 15,
        "Cooling Rack": 9, "Muffin Tray": 13, "Proofing Basket": 16, "Dough Scraper": 5, "Scoring Blade": 8,
    },
    "Cookware": {
        "Wooden Spoon": 4, "Frying Pan": 39, "Chef's Knife": 55, "Chopping Board": 24, "Saucepan": 34,
        "Oven Gloves": 14, "Casserole Dish": 69, "Steel Wok": 36, "Bamboo Steamer": 17, "Wok Spatula": 9,
    },
    "Pantry": {
        "Olive Oil": 12, "Sea Salt": 4, "Wildflower Honey": 8, "Dark Chocolate": 4, "Balsamic Vinegar": 10,
        "Peppercorns": 5, "Chilli Flakes": 4, "Sushi Rice": 5, "Nori Sheets": 4, "Rice Vinegar": 4,
    },
    "Table": {
        "Dinner Plate": 13, "Side Plate": 9, "Pasta Bowl": 12, "Linen Napkins": 18, "Water Glass": 6,
        "Table Runner": 25, "Salad Servers": 15, "Cheese Board": 29, "Cheese Knives": 22, "Fig Chutney": 5,
    },
    "Bar": {
        "Wine Glass": 9, "Tonic Syrup": 8, "Corkscrew": 12, "Ice Tray": 7, "Cork Coasters": 8,
        "Decanter": 38, "Bottle Stopper": 6, "Cocktail Shaker": 24, "Jigger": 8, "Aromatic Bitters": 13,
    },
    "Garden": {
        "Herb Seeds": 3, "Terracotta Pot": 7, "Potting Mix": 6, "Watering Can": 23, "Garden Gloves": 11,
        "Trowel": 14, "Secateurs": 26, "Bird Feeder": 18, "Sunflower Hearts": 6, "Feeder Hook": 7,
    },
    "Bath": {
        "Hand Soap": 7, "Bath Towel": 26, "Hand Towel": 13, "Bath Salts": 11, "Soap Dish": 9,
        "Bath Mat": 22, "Body Brush": 12, "Safety Razor": 32, "Razor Blades": 5, "Shaving Soap": 10,
    },
    "Stationery": {
        "Notebook": 9, "Greeting Card": 3, "Gift Wrap": 4, "Pencil Set": 7, "Ribbon": 3,
        "Desk Planner": 15, "Brass Clips": 6, "Fountain Pen": 35, "Bottled Ink": 9, "Letter Paper": 11,
    },
}
BRANDS = (
    "Alder", "Brindle", "Corrie", "Dunlin", "Eskdale", "Fennel", "Gorse", "Harrow", "Islet", "Juniper",
)
# fmt: on
PER_CATEGORY = 10
PER_BRAND = PER_CATEGORY * len(KINDS)
BUNDLE_SIZE = 3
"""The last kinds of each category, under the first brand, are planted as a bundle."""


def assortment(items: int, rng: np.random.Generator) -> pl.DataFrame:
    """Row `brand * PER_BRAND + category * PER_CATEGORY + kind` is that product."""
    kinds = pl.DataFrame(
        [(category, kind, price) for category, prices in KINDS.items() for kind, price in prices.items()],
        schema=["category", "kind", "price"],
        orient="row",
    )
    number = np.arange(items)
    series, brand = np.divmod(number // PER_BRAND, len(BRANDS))
    products = kinds[number % PER_BRAND].with_columns(
        number=number,
        brand=pl.Series(BRANDS).gather(brand),
        series=series,
        markup=rng.uniform(0.85, 1.3, items),
    )
    suffix = pl.when(pl.col("series") > 0).then(pl.format("No. {}", pl.col("series") + 1))
    return products.select(
        sku=pl.format("{}-{}", pl.col("category").str.head(3).str.to_uppercase(), pl.col("number") + 1001),
        product_name=pl.concat_str("brand", "kind", suffix, separator=" ", ignore_nulls=True),
        category="category",
        unit_price=((pl.col("price") * pl.col("markup")).round() - 0.05).round(2),
        type="kind",
    )
