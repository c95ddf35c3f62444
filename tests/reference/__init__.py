"""Makes docs/reference/ from the commands, settings and docstrings. `python -m tests.reference` writes it."""

from tests.reference import commands, job, options, python

_NOTICE = "<!-- Made from the source by `python -m tests.reference`. Edit the docstrings, not this page. -->"


def pages():
    """Path -> text."""
    makers = {"cli": commands.page, "job": job.page, "python": python.page, "options": options.page}
    return {
        f"docs/reference/{name}.md": "\n\n".join(filter(None, [_NOTICE, *make()])) + "\n"
        for name, make in makers.items()
    }
