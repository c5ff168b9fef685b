"""Products of matrices and vectors."""

from model import Array, Goal, Group, Operation, Row
from toolchains import LIBXSMM, compilers, each_blas, library, product_libraries

# A tile of 1 in k makes j the innermost loop, and Polly five times as fast on min-plus as it is by default.
J_INNERMOST = "16,1024,1"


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


GEMM = gemm("gemm", "")
GEMM_BATCHED = Operation("gemm_batched", "L M N K", matrices("L"), product_libraries("L, M, N, K", "A, B, C"), flops=2)
GEMM_F64 = Operation(
    "gemm_f64",
    "M N K",
    matrices(element="double"),
    (
        *each_blas("dgemm", "blasDgemm(M, N, K, A, B, C)"),
        library(LIBXSMM, "dgemm_omp", "xsmmDgemm(M, N, K, A, B, C)"),
    ),
    flops=2,
    instructions=2,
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
GEMM_COMPLEX = Operation(
    "gemm_complex",
    "M N K",
    (Array("A", "M K 2"), Array("B", "K N 2"), Array("C", "M N 2", is_result=True)),
    each_blas("cgemm", "blasCgemm(M, N, K, A, B, C)"),
    flops=8,
)
GEMM_INT8 = Operation(
    "gemm_int8",
    "M N K",
    (
        Array("A", "M K", element="byte", below="256"),
        Array("B", "K N", element="byte", below="256"),
        Array("C", "M N", is_result=True, element="int", below="9"),
    ),
    compilers("gemm_int8", "M, N, K, A, B, C", "pairs", "parallel", tiles=J_INNERMOST),
    flops=2,
    unit="GOP/s",
    tolerance=0,
)
GEMM_F16 = Operation(
    "gemm_f16",
    "M N K",
    (Array("A", "M K", element="half"), Array("B", "K N", element="half"), Array("C", "M N", is_result=True)),
    compilers("gemm_f16", "M, N, K, A, B, C", "pairs", "parallel", tiles=J_INNERMOST),
    flops=2,
)

BLAS = ("OpenBLAS", "oneDNN")
GEMM_GOALS = (Goal("cpu", 0.85, BLAS), Goal("opencl", 0.75, BLAS))

LARGE_PRODUCTS = Group(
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
)
SMALL_AND_SKINNY = Group(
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
)
MEMORY_BOUND = Group(
    "Memory-bound",
    (
        Row("gemv-4096", GEMV, (4096, 4096), (Goal("cpu", 0.9, BLAS), Goal("opencl", 0.9, BLAS))),
        Row("gemv-8192", GEMV, (8192, 8192)),
        Row("gemv-t-4096", GEMV_T, (4096, 4096)),
        Row("gemv-t-8192", GEMV_T, (8192, 8192)),
        Row("dot-16777216", DOT, (2**24,)),
    ),
    each=0.95,
)
MIXED_TYPES = Group(
    "Mixed types",
    (
        Row("complex-gemm-512", GEMM_COMPLEX, (512, 512, 512), (Goal("cpu", 0.8),)),
        Row("int8-gemm-1024", GEMM_INT8, (1024, 1024, 1024), (Goal("cpu", 2),)),
        Row("f16-gemm-1024", GEMM_F16, (1024, 1024, 1024), (Goal("cpu", 2),)),
    ),
)
