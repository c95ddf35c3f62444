"""What every kernel stands on: numba, threads and machine operations.

Only `compiler` and `checked` import numba, and `compiler` is loaded by the first call of a kernel.
"""

import os

CHECKING = bool(os.environ.get("BASKET_CHECK_ADDRESSES"))
"""Whether kernels run in the test mode of `checked.py`."""
