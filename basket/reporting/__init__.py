"""The analyst's report.

`shop` reads a model, `topics` turn it into tables and sentences, `contents` gathers those, `charts` draws
them, and `formats` writes the page and the workbook.
"""

from basket.reporting.shop_report import ShopReport, report

__all__ = ["ShopReport", "report"]
