"""Stencils and maps."""

from model import Array, Group, Operation, Row
from toolchains import compilers

JACOBI = Operation(
    "jacobi",
    "L M N",
    (Array("in", "L M N"), Array("out", "L M N", is_result=True)),
    compilers("jacobi", "L, M, N, in, out", "maps", "parallel", "tiled", tiles="1024,32,1024"),
    instructions=7,
    tolerance=1e-6,
)
GAUSSIAN = Operation(
    "gaussian",
    "M N",
    (Array("in", "M+4 N+4"), Array("out", "M N", is_result=True)),
    compilers("gaussian", "M, N, in, out", "maps", "parallel simd"),
    flops=50,
    tolerance=1e-5,
)
TRANSPOSE = Operation(
    "transpose",
    "M N",
    (Array("A", "M N"), Array("B", "N M", is_result=True)),
    compilers("transpose", "M, N, A, B", "maps", "parallel", "tiled"),
    tolerance=0,
)
SOFTMAX = Operation(
    "softmax",
    "M N",
    (Array("A", "M N", least="-4", below="4"), Array("B", "M N", is_result=True)),
    compilers("softmax", "M, N, A, B", "maps", "parallel simd"),
)
BLACK_SCHOLES = Operation(
    "black_scholes",
    "N",
    (
        Array("spot", "N", least="20", below="80"),
        Array("strike", "N", least="20", below="80"),
        Array("years", "N", least="0.25", below="10"),
        Array("call", "N", is_result=True),
        Array("put", "N", is_result=True),
    ),
    compilers("black_scholes", "N, spot, strike, years, call, put", "maps", "parallel"),
    tolerance=1e-5,
)
MANDELBROT = Operation(
    "mandelbrot",
    "M N limit",
    (Array("steps", "M N", is_result=True, element="int"),),
    compilers("mandelbrot", "M, N, limit, steps", "maps", "dynamic"),
    flops=1000,  # So that the speed comes in millions.
    instructions=7 * 57,  # With a limit of 256, a pixel takes 57 steps on average.
    unit="M pixels/s",
    loops="M N",
    tolerance=0,
    outliers=0.005,  # Near the edge of the set, an FMA changes the count.
)
SPMV = Operation(
    "spmv",
    "M Z",
    (
        Array("start", "M+1", element="int", below="Z", is_offsets=True),
        Array("column", "Z", element="int", below="M"),
        Array("value", "Z"),
        Array("x", "M"),
        Array("y", "M", is_result=True),
    ),
    compilers("spmv", "M, Z, start, column, value, x, y", "maps", "parallel", "scalar"),
    check_sizes=(37, 701),
)

STENCILS_AND_MAPS = Group(
    "Stencils and maps",
    (
        Row("jacobi-256", JACOBI, (256, 256, 256)),
        Row("jacobi-512", JACOBI, (512, 512, 512)),
        Row("gaussian-224", GAUSSIAN, (224, 224)),
        Row("gaussian-4096", GAUSSIAN, (4096, 4096)),
        Row("transpose-4096", TRANSPOSE, (4096, 4096)),
        Row("softmax-4096", SOFTMAX, (4096, 4096)),
        Row("black-scholes-4194304", BLACK_SCHOLES, (2**22,)),
        Row("mandelbrot-1024", MANDELBROT, (1024, 1024, 256)),
        Row("spmv-262144x32", SPMV, (2**18, 2**23)),
    ),
    each=0.95,
    mean=1.5,
)
