"""What a benchmark is made of. rows*.py hold the instances."""

import math
from dataclasses import dataclass, replace

ELEMENT_BYTES = {"float": 4, "double": 8, "half": 2, "int": 4, "byte": 1}


class BenchmarkError(Exception):
    """A program did not build, gave a wrong result or ran on the wrong device."""


@dataclass(frozen=True)
class Toolchain:
    """One way to build a side. `variables` are set for its timed processes."""

    name: str
    compiler: str
    flags: tuple[str, ...]
    libraries: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Entry:
    """One way to compute an operation: a C expression in its sizes and arrays, and the files that it needs."""

    toolchain: Toolchain
    detail: str
    source: str
    call: str
    helpers: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.toolchain.name} {self.detail}".strip()


@dataclass(frozen=True)
class Array:
    """`extents` are sizes, numbers or sums such as M+4, separated by spaces. Results start as random numbers too.

    Elements start in [`least`, `below`), which are sizes or numbers too. By default reals have a mean of zero, which
    keeps long sums small, so that a lost term shows. With `is_offsets` they ascend from `least` to `below` itself.
    With `is_definite` they form a symmetric, positive definite matrix.
    """

    name: str
    extents: str
    is_result: bool = False
    element: str = "float"
    below: str = "1"
    least: str = ""
    is_offsets: bool = False
    is_definite: bool = False

    @property
    def bounds(self) -> tuple[str, str]:
        return self.least or ("0" if self.element in ("int", "byte") else "-1"), self.below


@dataclass(frozen=True)
class Operation:
    """The function `name` in kernels/`name`.c, which takes `sizes` and then `arrays`.

    `flops` counts operations per point of the iteration space, in `unit`; with none, the speed is given in bytes.
    `instructions` counts, per point, the fewest arithmetic instructions on fp32 lanes; by default all are FMAs.
    `tolerance` is relative to the largest element of a result, and the share `outliers` of the elements may miss it.
    `loops` names the extents of the iteration space, if they are not all the sizes.
    `check_sizes` are for `run --check`; distinct primes show a swapped size, and no tile divides one.
    """

    name: str
    sizes: str
    arrays: tuple[Array, ...]
    peers: tuple[Entry, ...]
    flops: int = 0
    instructions: float | None = None
    tolerance: float = 1e-4
    outliers: float = 0
    unit: str = "GFLOP/s"
    loops: str = ""
    check_sizes: tuple[int, ...] = (37, 53, 29, 19)

    def entry(self, toolchain: Toolchain) -> Entry:
        arguments = ", ".join([*self.sizes.split(), *(array.name for array in self.arrays)])
        return Entry(toolchain, "", f"kernels/{self.name}.c", f"{self.name}({arguments})")


@dataclass(frozen=True)
class Goal:
    """The least ratio on a device, against the fastest peer of the named toolchains, or of all."""

    device: str
    ratio: float
    against: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    name: str
    operation: Operation
    sizes: tuple[int, ...]
    goals: tuple[Goal, ...] = ()
    reference: Entry | None = None  # Gives the expected results where the plain loop would take minutes.

    def shrunk(self) -> "Row":
        return replace(self, sizes=self.operation.check_sizes[: len(self.sizes)])

    def points(self) -> int:
        return self.count(self.operation.loops or self.operation.sizes)

    def work(self) -> tuple[float, str]:
        """The amount that one call does, and the unit of that amount per nanosecond."""
        if self.operation.flops:
            return self.operation.flops * self.points(), self.operation.unit
        return self.array_bytes(), "GB/s"

    def array_bytes(self) -> int:
        return sum(ELEMENT_BYTES[array.element] * self.count(array.extents) for array in self.operation.arrays)

    def count(self, extents: str) -> int:
        size = dict(zip(self.operation.sizes.split(), self.sizes, strict=True))
        sums = (extent.split("+") for extent in extents.split())
        return math.prod(sum(int(term) if term.isdigit() else size[term] for term in terms) for terms in sums)


@dataclass(frozen=True)
class Group:
    """`each` holds for every row and `mean` for their geometric mean, on `cpu` and against all peers."""

    name: str
    rows: tuple[Row, ...]
    each: float | None = None
    mean: float | None = None
    limits_memory: bool = False

    def goals_of(self, row: Row) -> tuple[Goal, ...]:
        return row.goals if self.each is None else (*row.goals, Goal("cpu", self.each))
