"""The pages' templates. Whatever they are given stays text."""

import jinja2

from basket.reporting import wording


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("basket.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": lambda number: f"{number:,.0f}",
        "percent": wording.percent,
        "times": wording.times,
        "rounded": wording.rounded,
    }
    return environment.get_template(name)
