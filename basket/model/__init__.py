"""The stored model, and the lookups that a shop calls.

`store` opens a folder's version, and `model` answers from it: `arguments` turns ids into codes, for
`basket.recommenders` to rank. `state` is what changes between builds, and `versions` looks after the folder.
"""

from basket.model.model import Model, load

__all__ = ["Model", "load"]
