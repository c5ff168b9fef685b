"""The groups of rows, and the goals that hold across them."""

from rows_maps import STENCILS_AND_MAPS
from rows_no_library import NO_LIBRARY
from rows_operators import OPERATORS
from rows_products import LARGE_PRODUCTS, MEMORY_BOUND, MIXED_TYPES, SMALL_AND_SKINNY
from rows_regions import REGIONS
from rows_tensors import CONTRACTIONS, CONVOLUTIONS

GROUPS = (
    *(LARGE_PRODUCTS, SMALL_AND_SKINNY, MEMORY_BOUND, CONVOLUTIONS, CONTRACTIONS),
    *(NO_LIBRARY, STENCILS_AND_MAPS, OPERATORS, MIXED_TYPES, REGIONS),
)

# On a CPU, `opencl` should reach this share of our own `cpu`, in rows that take longer than this.
OPENCL_SHARE = 0.8
OPENCL_SHARE_FROM_SECONDS = 1e-3

# Where a group limits memory, a call on `cpu` may take this share of its arrays besides them, or else these bytes.
EXTRA_SHARE = 0.1
EXTRA_BYTES = 16 << 20


def most_extra_bytes(array_bytes: int) -> float:
    return max(EXTRA_SHARE * array_bytes, EXTRA_BYTES)
