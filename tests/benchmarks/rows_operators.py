"""Scans, histograms and users' operators."""

from model import Array, Group, Operation, Row
from toolchains import compilers

PREFIX_SUM = Operation(
    "prefix_sum",
    "N",
    (Array("x", "N"), Array("y", "N", is_result=True)),
    compilers("prefix_sum", "N, x, y", "operators", "serial", "simd", "parallel", "parallel simd"),
    tolerance=1e-3,  # The plain loop rounds 2^24 times in one sum.
)
ROW_SCANS = Operation(
    "row_scans",
    "M N",
    (Array("A", "M N"), Array("B", "M N", is_result=True)),
    compilers("row_scans", "M, N, A, B", "operators", "parallel", "parallel simd"),
    tolerance=1e-5,
)
HISTOGRAM_BYTES = Operation(
    "histogram_bytes",
    "N",
    (Array("pixel", "N", element="byte", below="256"), Array("count", "256", is_result=True, element="int", below="9")),
    compilers("histogram_bytes", "N, pixel, count", "operators", "serial", "reduction"),
    tolerance=0,
)
HISTOGRAM = Operation(
    "histogram",
    "N B",
    (Array("key", "N", element="int", below="B"), Array("count", "B", is_result=True, element="int", below="9")),
    compilers("histogram", "N, B, key, count", "operators", "serial", "reduction", "atomic"),
    tolerance=0,
)
ARGMAX = Operation(
    "argmax",
    "N",
    (Array("x", "N"), Array("result", "", is_result=True, element="int")),
    compilers("argmax", "N, x, result", "operators", "parallel", "parallel simd", "two passes"),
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
    compilers(
        "record_linkage", "M, N, incoming, known, matches", "operators", "parallel", "parallel simd", "interchanged"
    ),
    flops=1,
    instructions=17,  # A comparison and a sum for each field, and a comparison of the weights.
    unit="G pairs/s",
    tolerance=0,
)
BOTTOM_BOX = Operation(
    "bottom_box",
    "M N",
    (Array("A", "M N"), Array("boxes", "M", is_result=True), Array("result", "", is_result=True)),
    compilers("bottom_box", "M, N, A, boxes, result", "operators", "parallel simd"),
)

OPERATORS = Group(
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
)
