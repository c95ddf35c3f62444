"""The job file, from the classes that its sections are read into."""

from basket.jobs.job_file import _SECTIONS, _TOP_KEYS
from basket.settings.job import Job
from tests.reference.markdown import prose, table
from tests.reference.options import group_of, link, rows_of

_HEAD = ["Key", "Value", "Default", "Meaning"]
_INTRODUCTION = """\
# The job file

The TOML file of [`basket run`](../jobs.md); [`nightly.toml`](../../pipelines/nightly.toml) is an example. It
needs `model` and `[source]`. Paths start at the file's folder, and `${NAME}` in one is
[an environment variable](../jobs.md#secrets). One text stands for a list of one. An unknown key is
an error."""

# What the reader of job files does beyond filling in a class.
_REMARKS = {
    "evaluate": "What `[build]` sets holds here too. `output` names a file for the result.",
    "export": "A job may have any number. `filters` is a table of [Filters](options.md#filters).",
    "study": "`output` names the folder for the results. Such a job builds no model, and takes only "
    "`[source]`, `[read]` and `threads` besides.",
}


def page():
    yield _INTRODUCTION
    yield "## Above the first section"
    rows = {row[0].strip("`"): row for row in rows_of(Job)}
    yield table(_HEAD, [rows[key] for key in _TOP_KEYS])
    for name, cls in _SECTIONS.items():
        group = group_of(cls)
        about = f"The options of {link(group)}." if group else _docstring(cls)
        yield "## `[[export]]`" if name == "export" else f"## `[{name}]`"
        yield " ".join(filter(None, [about, _REMARKS.get(name)]))
        yield table(_HEAD, rows_of(cls, beyond=group))


def _docstring(cls):
    """A dataclass without one has its signature in that place."""
    return "" if cls.__doc__.startswith(cls.__name__ + "(") else prose(cls.__doc__)
