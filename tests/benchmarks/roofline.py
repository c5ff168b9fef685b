"""The least time in which this machine could do a row's arithmetic, or touch its arrays."""

import json
from dataclasses import dataclass

from model import Row, Toolchain
from programs import Workshop, execute

CLANG = Toolchain("roofs", "clang-19", ("-O3", "-march=native", "-mprefer-vector-width=512", "-fopenmp"))


@dataclass(frozen=True)
class Roofs:
    """Per second. The bandwidth is for as many bytes as the row has, so it is a cache's if they fit there."""

    flops: float
    bandwidth: float

    def raised_to(self, other: "Roofs") -> "Roofs":
        return Roofs(max(self.flops, other.flops), max(self.bandwidth, other.bandwidth))

    def bound(self, row: Row) -> tuple[float, str]:
        """The seconds, and the roof that sets them."""
        operation = row.operation
        instructions = operation.flops / 2 if operation.instructions is None else operation.instructions
        return max(
            (2 * instructions * row.points() / self.flops, "FMA"),
            (row.array_bytes() / self.bandwidth, f"{self.bandwidth / 1e9:.0f} GB/s"),
        )


def measure_roofs(workshop: Workshop, row: Row, seconds: float) -> Roofs:
    output = execute([workshop.standalone("roofs.c", CLANG), row.array_bytes(), seconds])
    return Roofs(**json.loads(output or ""))
