"""What a product and a stencil of n x n floats move between ranks, and how long that would take on a cluster."""

from dataclasses import dataclass

ELEMENT = 4
# Assumptions for the projection, not measurements.
NODE_FLOPS, NODE_BYTES_PER_SECOND = 2e12, 200e9
LINK_BYTES_PER_SECOND, LINK_SECONDS = 12.5e9, 2e-6
SMALLEST_BROADCAST = 64 << 10  # As in runtime/mpi/ranks.cpp.


@dataclass(frozen=True)
class Traffic:
    """In bytes, as the trace counts them."""

    from_first: int
    to_first: int
    between: int


def rows_of_others(rows: int, ranks: int) -> int:
    return rows - (rows + ranks - 1) // ranks


def gemm_traffic(n: int, ranks: int) -> Traffic:
    """Rows of A and C go out, those of C come back, and B goes down a binomial tree."""
    rows, matrix = rows_of_others(n, ranks) * n * ELEMENT, n * n * ELEMENT
    copies = (ranks - 1).bit_length() if matrix >= SMALLEST_BROADCAST else ranks - 1
    return Traffic(2 * rows + copies * matrix, rows, (ranks - 1 - copies) * matrix)


def jacobi_step_traffic(n: int, ranks: int) -> Traffic:
    """One row crosses each border in each direction."""
    row = (n - 2) * ELEMENT
    return Traffic(row, row, 2 * (ranks - 2) * row)


def gemm_seconds(n: int, ranks: int) -> float:
    """Rank 0's link carries its bytes one after the other, and nothing is computed meanwhile."""
    traffic = gemm_traffic(n, ranks)
    return 2 * n**3 / ranks / NODE_FLOPS + (traffic.from_first + traffic.to_first) / LINK_BYTES_PER_SECOND


def jacobi_seconds(n: int, ranks: int, steps: int, seconds_per_rank: float) -> float:
    """One grid goes out and two come back. For each step, rank 0 plans `seconds_per_rank` for each rank."""
    step = 2 * n * n * ELEMENT / ranks / NODE_BYTES_PER_SECOND
    if ranks > 1:
        step += ranks * seconds_per_rank + LINK_SECONDS + 2 * n * ELEMENT / LINK_BYTES_PER_SECOND
    return steps * step + 3 * rows_of_others(n, ranks) * n * ELEMENT / LINK_BYTES_PER_SECOND
