"""Convolutions and tensor contractions."""

from model import Array, Group, Operation, Row
from toolchains import contraction_libraries, convolution_libraries


def convolution(name: str, stride: int, channels_first: bool = False) -> Operation:
    return Operation(
        name,
        "N H W C K R S P Q",
        (Array("in", "N H W C"), Array("filter", "K R S C"), Array("out", "N P Q K", is_result=True)),
        convolution_libraries(f"N, H, W, C, K, R, S, P, Q, {stride}, false, {channels_first:d}, in, filter, out"),
        flops=2,
        loops="N P Q K R S C",
        check_sizes=(2, stride * (11 - 1) + 3, stride * (19 - 1) + 5, 7, 37, 3, 5, 11, 19),
    )


def convolution_row(batch: int, side: int, channels: int, filters: int, window: int, stride: int = 1) -> Row:
    name = f"conv-{batch}x{side}x{channels}-{filters}x{window}" + (f"-stride-{stride}" if stride > 1 else "")
    outputs = (side - window) // stride + 1
    return Row(name, BY_STRIDE[stride], (batch, side, side, channels, filters, window, window, outputs, outputs))


def ccsdt_row(t2: str, v2: str, name: str = "") -> Row:
    """abcdef += `t2` `v2`."""
    operation = Operation(
        name or f"ccsdt_{t2}_{v2}",
        "A B C D E F G",
        (
            Array("t2", " ".join(t2.upper())),
            Array("v2", " ".join(v2.upper())),
            Array("t3", "A B C D E F", is_result=True),
        ),
        contraction_libraries(f'{{A, B, C, D, E, F, G}}, "{t2}", "{v2}", t2, v2, t3'),
        flops=2,
        check_sizes=(3, 2, 5, 7, 11, 19, 13),
    )
    return Row(f"ccsdt-{t2}-{v2}", operation, (24, 16, 16, 24, 16, 16, 24))


BY_STRIDE = {1: convolution("convolution", 1), 2: convolution("convolution_stride_2", 2)}
DEPTHWISE = Operation(
    "depthwise",
    "N H W C R S P Q",
    (Array("in", "N H W C"), Array("filter", "C R S"), Array("out", "N P Q C", is_result=True)),
    convolution_libraries("N, H, W, C, C, R, S, P, Q, 1, true, false, in, filter, out"),
    flops=2,
    loops="N P Q C R S",
    check_sizes=(2, 13, 23, 37, 3, 5, 11, 19),
)
CHANNELS_FIRST = convolution("convolution_nchw", 1, channels_first=True)

CONVOLUTIONS = Group(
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
            Row(f"nchw-{batch}x58x64-64x3", CHANNELS_FIRST, (batch, 58, 58, 64, 64, 3, 3, 56, 56)),
        )
    ),
    each=0.85,
    mean=1,
)
CONTRACTIONS = Group(
    "Contractions",
    (
        ccsdt_row("gdab", "efgc", "ccsdt"),
        ccsdt_row("gfab", "degc"),
        ccsdt_row("dbcg", "feag"),
        ccsdt_row("fbdg", "gace"),
    ),
    each=1.2,
)
