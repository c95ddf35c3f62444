"""The stored model, and the lookups that a shop calls.

`store` opens a folder's version, and `model` answers from it: `arguments` turns ids into codes, for
`basket.methods` to rank. `building` fits a version.
`state` is what changes between builds, and `versions` looks after the folder.
"""

import lazy_loader

# Loaded on first use: what only writes a file needs `store_files`, and none of the rest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
