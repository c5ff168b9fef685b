"""Nests like products, but with scalar functions that no library has."""

from model import Array, Goal, Group, Operation, Row
from rows_products import J_INNERMOST, matrices
from toolchains import compilers

MIN_PLUS = Operation(
    "min_plus",
    "M N K",
    matrices(),
    compilers("min_plus", "M, N, K, A, B, C", "pairs", "parallel", tiles=J_INNERMOST),
    flops=2,
    instructions=2,
    tolerance=0,
)
PAIRWISE_L1 = Operation(
    "pairwise_l1",
    "M N K",
    (Array("X", "M K"), Array("Y", "N K"), Array("D", "M N", is_result=True)),
    compilers("pairwise_l1", "M, N, K, X, Y, D", "pairs", "parallel simd", "tiled", "transposed", tiles="16,16,256"),
    flops=3,
    instructions=3,
)
CAPSULE = Operation(
    "capsule",
    "N H W C K R S P Q",
    (Array("in", "N H W C 16"), Array("filter", "K R S C 16"), Array("out", "N P Q K 16", is_result=True)),
    compilers("capsule", "N, H, W, C, K, R, S, P, Q, in, filter, out", "pairs", "parallel", "parallel simd"),
    flops=2,
    loops="N P Q K R S C 64",
    check_sizes=(2, 23, 29, 7, 19, 3, 5, 11, 13),
)
N_BODY = Operation(
    "n_body",
    "N",
    (
        *(Array(name, "N") for name in "xyz"),
        Array("mass", "N", least="0"),
        Array("acceleration", "N 3", is_result=True),
    ),
    compilers("n_body", "N, x, y, z, mass, acceleration", "pairs", "parallel simd"),
    flops=1,
    instructions=14,  # With one each for the root and the quotient.
    unit="G pairs/s",
    loops="N N",
)
GEMM_GELU = Operation(
    "gemm_gelu",
    "M N K",
    (Array("A", "M K"), Array("B", "K N"), Array("bias", "N"), Array("C", "M N", is_result=True)),
    compilers("gemm_gelu", "M, N, K, A, B, bias, C", "pairs", "parallel simd", tiles=J_INNERMOST),
    flops=2,
)

NO_LIBRARY = Group(
    "No library",
    (
        Row("min-plus-1024", MIN_PLUS, (1024, 1024, 1024), (Goal("cpu", 3, ("gcc",)), Goal("opencl", 3, ("gcc",)))),
        Row("pairwise-l1-2000x256", PAIRWISE_L1, (2000, 2000, 256)),
        Row("capsule-57x32-32x3", CAPSULE, (1, 57, 57, 32, 32, 3, 3, 28, 28)),
        Row("n-body-16384", N_BODY, (16384,)),
        Row("gelu-gemm-1024", GEMM_GELU, (1024, 1024, 1024)),
    ),
    each=0.85,
    mean=3,
)
