"""The report's charts, as plain data that both the page and `plotly.graph_objects.Figure` take."""

from basket.reporting.charts.heat_map import HeatMap
from basket.reporting.charts.plots import change_scatter, method_bars, rule_scatter, size_bars
from basket.reporting.charts.product_map import product_map
from basket.reporting.charts.style import Figure
from basket.reporting.contents import Contents


def charts(contents: Contents) -> dict[str, Figure]:
    """Those that the data supports."""
    tables, shop = contents.tables, contents.shop
    drawings = {
        "rules": lambda: rule_scatter(shop, tables["rules"].rows),
        "missions": lambda: product_map(shop, contents.graph, contents.missions),
        "categories": lambda: HeatMap.of(tables["categories"].rows).figure(),
        "change": lambda: change_scatter(shop, tables["change"].rows),
        "sizes": lambda: size_bars(tables["sizes"].rows),
        "methods": lambda: method_bars(tables["methods"].rows),
    }
    return {name: draw() for name, draw in drawings.items() if tables[name]}
