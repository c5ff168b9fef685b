"""The operations, the rows and their goals."""

from model import Array, Goal, Group, Operation, Row
from toolchains import (
    LIBXSMM,
    OPENBLAS,
    compilers,
    contraction_libraries,
    convolution_libraries,
    directives,
    library,
    product_libraries,
)


def matrices(batch: str = "", element: str = "float") -> tuple[Array, ...]:
    return (
        Array("A", f"{batch} M K", element=element),
        Array("B", f"{batch} K N", element=element),
        Array("C", f"{batch} M N", is_result=True, element=element),
    )


def gemm(name: str, transposed: str) -> Operation:
    return Operation(name, "M N K", matrices(), product_libraries("1, M, N, K", "A, B, C", transposed), flops=2)


def gemv(name: str, transposed: str) -> Operation:
    arrays = (Array("A", "M K"), Array("x", "K"), Array("y", "M", is_result=True))
    return Operation(name, "M K", arrays, product_libraries("1, 1, M, K", "x, A, y", transposed))


def convolution(name: str, stride: int) -> Operation:
    return Operation(
        name,
        "N H W C K R S P Q",
        (Array("in", "N H W C"), Array("filter", "K R S C"), Array("out", "N P Q K", is_result=True)),
        convolution_libraries(f"N, H, W, C, K, R, S, P, Q, {stride}, false, in, filter, out"),
        flops=2,
        loops="N P Q K R S C",
        check_sizes=(2, stride * (11 - 1) + 3, stride * (19 - 1) + 5, 7, 37, 3, 5, 11, 19),
    )


def convolution_row(batch: int, side: int, channels: int, filters: int, window: int, stride: int = 1) -> Row:
    name = f"conv-{batch}x{side}x{channels}-{filters}x{window}" + (f"-stride-{stride}" if stride > 1 else "")
    outputs = (side - window) // stride + 1
    return Row(name, CONVOLUTIONS[stride], (batch, side, side, channels, filters, window, window, outputs, outputs))


GEMM = gemm("gemm", "")
GEMM_BATCHED = Operation("gemm_batched", "L M N K", matrices("L"), product_libraries("L, M, N, K", "A, B, C"), flops=2)
GEMM_F64 = Operation(
    "gemm_f64",
    "M N K",
    matrices(element="double"),
    (
        library(OPENBLAS, "dgemm", "openblasDgemm(M, N, K, A, B, C)"),
        library(LIBXSMM, "dgemm_omp", "xsmmDgemm(M, N, K, A, B, C)"),
    ),
    flops=2,
    tolerance=1e-13,
)
GEMV = gemv("gemv", "B")
GEMV_T = gemv("gemv_t", "")
DOT = Operation(
    "dot",
    "N",
    (Array("x", "N"), Array("y", "N"), Array("result", "", is_result=True)),
    product_libraries("1, 1, 1, N", "x, y, result", "B"),
    tolerance=1e-3,  # The plain loop rounds 2^24 times in one sum.
)
CONVOLUTIONS = {1: convolution("convolution", 1), 2: convolution("convolution_stride_2", 2)}
DEPTHWISE = Operation(
    "depthwise",
    "N H W C R S P Q",
    (Array("in", "N H W C"), Array("filter", "C R S"), Array("out", "N P Q C", is_result=True)),
    convolution_libraries("N, H, W, C, C, R, S, P, Q, 1, true, in, filter, out"),
    flops=2,
    loops="N P Q C R S",
    check_sizes=(2, 13, 23, 37, 3, 5, 11, 19),
)
CCSDT = Operation(
    "ccsdt",
    "A B C D E F G",
    (Array("t2", "G D A B"), Array("v2", "E F G C"), Array("t3", "A B C D E F", is_result=True)),
    contraction_libraries("A, B, C, D, E, F, G, t2, v2, t3"),
    flops=2,
    check_sizes=(3, 2, 5, 7, 11, 19, 13),
)
# A tile of 1 in k makes j the innermost loop, and Polly five times as fast as it is by default.
MIN_PLUS = Operation(
    "min_plus", "M N K", matrices(), compilers("min_plus", "M, N, K, A, B, C", tiles="16,1024,1"), flops=2, tolerance=0
)

PREFIX_SUM = Operation(
    "prefix_sum",
    "N",
    (Array("x", "N"), Array("y", "N", is_result=True)),
    directives("prefix_sum", "prefixSum", "N, x, y", "serial", "simd", "parallel", "parallel simd"),
    tolerance=1e-3,  # As for DOT.
)
ROW_SCANS = Operation(
    "row_scans",
    "M N",
    (Array("A", "M N"), Array("B", "M N", is_result=True)),
    directives("row_scans", "rowScans", "M, N, A, B", "parallel", "parallel simd"),
    tolerance=1e-5,
)
HISTOGRAM_BYTES = Operation(
    "histogram_bytes",
    "N",
    (Array("pixel", "N", element="byte", below="256"), Array("count", "256", is_result=True, element="int", below="9")),
    directives("histogram_bytes", "histogramBytes", "N, pixel, count", "serial", "reduction"),
    tolerance=0,
)
HISTOGRAM = Operation(
    "histogram",
    "N B",
    (Array("key", "N", element="int", below="B"), Array("count", "B", is_result=True, element="int", below="9")),
    directives("histogram", "histogram", "N, B, key, count", "serial", "reduction", "atomic"),
    tolerance=0,
)
ARGMAX = Operation(
    "argmax",
    "N",
    (Array("x", "N"), Array("result", "", is_result=True, element="int")),
    directives("argmax", "argmax", "N, x, result", "parallel", "parallel simd", "two passes"),
    tolerance=0,
)
# The structs of kernels/records.h, word by word.
RECORD_LINKAGE = Operation(
    "record_linkage",
    "M N",
    (
        Array("incoming", "M 8", element="int", below="6"),
        Array("known", "N 8", element="int", below="6"),
        Array("matches", "M 3", is_result=True, element="int"),
    ),
    directives(
        "record_linkage", "recordLinkage", "M, N, incoming, known, matches", "parallel", "parallel simd", "interchanged"
    ),
    flops=1,
    unit="G pairs/s",
    tolerance=0,
)
BOTTOM_BOX = Operation(
    "bottom_box",
    "M N",
    (Array("A", "M N"), Array("boxes", "M", is_result=True), Array("result", "", is_result=True)),
    directives("bottom_box", "bottomBox", "M, N, A, boxes, result", "parallel simd"),
)

BLAS = ("OpenBLAS", "oneDNN")
GEMM_GOALS = (Goal("cpu", 0.85, BLAS), Goal("opencl", 0.75, BLAS))

# On a CPU, `opencl` should reach this share of our own `cpu`, in rows that take longer than this.
OPENCL_SHARE = 0.8
OPENCL_SHARE_FROM_SECONDS = 1e-3

# Where a group limits memory, a call on `cpu` may take this share of its arrays besides them, or else these bytes.
EXTRA_SHARE = 0.1
EXTRA_BYTES = 16 << 20

GROUPS = (
    Group(
        "Large products",
        (
            Row("gemm-1024", GEMM, (1024, 1024, 1024), GEMM_GOALS),
            Row("gemm-2048", GEMM, (2048, 2048, 2048)),
            Row("gemm-1000x1100x900", GEMM, (1000, 1100, 900), GEMM_GOALS),
            Row("gemm-f64-1024", GEMM_F64, (1024, 1024, 1024)),
            Row("gemm-tn-1024", gemm("gemm_tn", "A"), (1024, 1024, 1024)),
            Row("gemm-nt-1024", gemm("gemm_nt", "B"), (1024, 1024, 1024)),
            Row("gemm-tt-1024", gemm("gemm_tt", "AB"), (1024, 1024, 1024)),
        ),
        each=0.9,
    ),
    Group(
        "Small and skinny",
        (
            Row("gemm-10x500x64", GEMM, (10, 500, 64)),
            Row("gemm-16x1000x2048", GEMM, (16, 1000, 2048)),
            Row("gemm-1x1000x2048", GEMM, (1, 1000, 2048)),
            Row("gemm-16x4096x25088", GEMM, (16, 4096, 25088)),
            Row("batched-16x10x500x64", GEMM_BATCHED, (16, 10, 500, 64)),
        ),
        each=0.9,
        mean=1.1,
    ),
    Group(
        "Memory-bound",
        (
            Row("gemv-4096", GEMV, (4096, 4096), (Goal("cpu", 0.9, BLAS), Goal("opencl", 0.9, BLAS))),
            Row("gemv-8192", GEMV, (8192, 8192)),
            Row("gemv-t-4096", GEMV_T, (4096, 4096)),
            Row("gemv-t-8192", GEMV_T, (8192, 8192)),
            Row("dot-16777216", DOT, (2**24,)),
        ),
        each=0.95,
    ),
    Group(
        "Convolutions",
        tuple(
            row
            for batch in (1, 16)
            for row in (
                convolution_row(batch, side=230, channels=3, filters=64, window=7, stride=2),
                convolution_row(batch, side=226, channels=3, filters=64, window=3),
                convolution_row(batch, side=225, channels=3, filters=32, window=3, stride=2),
                convolution_row(batch, side=58, channels=64, filters=64, window=3),
                Row(f"depthwise-{batch}x114x32", DEPTHWISE, (batch, 114, 114, 32, 3, 3, 112, 112)),
            )
        ),
        each=0.85,
        mean=1,
    ),
    Group("Contractions", (Row("ccsdt-gdab-efgc", CCSDT, (24, 16, 16, 24, 16, 16, 24)),), each=1.2),
    Group(
        "No library",
        (Row("min-plus-1024", MIN_PLUS, (1024, 1024, 1024), (Goal("cpu", 3, ("gcc",)), Goal("opencl", 3, ("gcc",)))),),
        each=0.85,
        mean=3,
    ),
    Group(
        "Operators",
        (
            Row("prefix-sum-16777216", PREFIX_SUM, (2**24,)),
            Row("row-scans-4096", ROW_SCANS, (4096, 4096)),
            Row("histogram-256", HISTOGRAM_BYTES, (2**24,)),
            Row("histogram-1048576", HISTOGRAM, (2**24, 2**20)),
            Row("argmax-16777216", ARGMAX, (2**24,)),
            Row("linkage-1024x32768", RECORD_LINKAGE, (2**10, 2**15)),
            Row("bottom-box-4096", BOTTOM_BOX, (4096, 4096)),
        ),
        each=1,
        mean=2,
        limits_memory=True,
    ),
)
