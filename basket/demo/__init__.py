"""A synthetic shop of any size, to try the product on and to measure it with."""

from basket.demo.shop import DemoShop, generate_shop, write_export

__all__ = ["DemoShop", "generate_shop", "write_export"]
