"""Chains of nests in a region, against the same nests with no region."""

from dataclasses import replace

from model import Array, Goal, Group, Operation, Row
from rows_tensors import BY_STRIDE, convolution_row
from toolchains import NO_REGION


def against_no_region(operation: Operation) -> Operation:
    return replace(operation, peers=(operation.entry(NO_REGION),))


def solver_vectors(extents: str) -> tuple[Array, ...]:
    """Only the solution is compared: the others shrink to their rounding errors as it converges."""
    return tuple(Array(name, extents, is_result=name == "x", element="double") for name in ("b", "x", "r", "p", "Ap"))


IMAGES, FILTERS, OUTPUTS = BY_STRIDE[1].arrays
CONVOLUTION_BIAS_RELU = against_no_region(
    replace(BY_STRIDE[1], name="convolution_bias_relu", arrays=(IMAGES, FILTERS, Array("bias", "K"), OUTPUTS))
)
JACOBI_STEPS = against_no_region(
    Operation(
        "jacobi_steps",
        "M N T",
        (Array("now", "M N", is_result=True), Array("next", "M N", is_result=True)),
        (),
        flops=5,
        instructions=5,
        tolerance=1e-5,
    )
)
CG_DENSE = against_no_region(
    Operation(
        "cg_dense",
        "N T",
        (Array("A", "N N", element="double", is_definite=True), *solver_vectors("N")),
        (),
        flops=2,
        instructions=2,
        tolerance=1e-9,
        loops="N N T",
        check_sizes=(37, 7),
    )
)
CG_POISSON = against_no_region(
    Operation("cg_poisson", "M N T", solver_vectors("M N"), (), flops=15, instructions=18, tolerance=1e-9)
)
BICG = against_no_region(
    Operation(
        "bicg",
        "M N",
        (
            *(Array("A", "M N"), Array("p", "N"), Array("r", "M")),
            *(Array("q", "M", is_result=True), Array("s", "N", is_result=True)),
        ),
        (),
    )
)
AXPY_DOT = against_no_region(
    Operation(
        "axpy_dot",
        "N",
        (Array("x", "N"), Array("y", "N", is_result=True), Array("z", "N"), Array("result", "", is_result=True)),
        (),
        tolerance=1e-3,
    )
)


def layer_row(batch: int, side: int, channels: int) -> Row:
    row = convolution_row(batch, side, channels, filters=64, window=3)
    return replace(row, name=f"region-{row.name}", operation=CONVOLUTION_BIAS_RELU)


REGIONS = Group(
    "Regions",
    (
        layer_row(1, side=226, channels=3),
        layer_row(16, side=58, channels=64),
        Row("region-jacobi-4096", JACOBI_STEPS, (4096, 4096, 100), (Goal("cpu", 2),)),
        Row("region-cg-dense-4096", CG_DENSE, (4096, 20)),
        Row("region-cg-poisson-2048", CG_POISSON, (2048, 2048, 20)),
        Row("region-bicg-8192", BICG, (8192, 8192)),
        Row("region-axpy-dot-16777216", AXPY_DOT, (2**24,)),
    ),
    each=1,
)
