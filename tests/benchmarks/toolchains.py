"""The libraries and compilers that we compare with."""

from dataclasses import replace

from model import Entry, Toolchain

OPENBLAS = Toolchain("OpenBLAS", "gcc", ("-O2", "-fopenmp"), ("-lopenblas",))
ONEDNN = Toolchain("oneDNN", "gcc", ("-O2", "-fopenmp"), ("-ldnnl",))
LIBXSMM = Toolchain("LIBXSMM", "gcc", ("-O2", "-fopenmp"), ("-lxsmmext", "-lxsmm", "-lopenblas", "-ldl"))
LIBRARY_SOURCES = {OPENBLAS: "peers/openblas.c", ONEDNN: "peers/onednn.c", LIBXSMM: "peers/libxsmm.c"}

FAST = ("-O3", "-march=native", "-ffast-math")
POLLY_PARALLEL = ("-mllvm", "-polly", "-mllvm", "-polly-parallel")
# By default Polly packs whatever looks like a matrix product, which takes it half a minute to compile.
ONLY_TILES = ("-mllvm", "-polly-pattern-matching-based-opts=0")
GCC = Toolchain("gcc", "gcc", (*FAST, "-fopenmp"))
POLLY = Toolchain("Polly", "clang-19", (*FAST, *POLLY_PARALLEL), ("-lgomp",))

# The driver never gets a peer's flags: -ffast-math would let a NaN through its check.
HARNESS = Toolchain("harness", "gcc", ("-O2",))

# Gives the expected results. Tiles keep the order of each sum, and save a minute on a large product.
PLAIN_LOOP = Toolchain("plain loop", "clang-19", ("-O3", "-ffp-contract=off", "-mllvm", "-polly", *ONLY_TILES))


def library(toolchain: Toolchain, detail: str, call: str) -> Entry:
    return Entry(toolchain, detail, LIBRARY_SOURCES[toolchain], call)


def product_libraries(sizes: str, arrays: str, transposed: str = "") -> tuple[Entry, ...]:
    """Every entry point for a `Product` of peers/peers.h. `transposed` may hold "A" and "B"."""
    product = f"&(Product){{{sizes}, {int('A' in transposed)}, {int('B' in transposed)}, {arrays}}}"
    return tuple(
        library(toolchain, detail, f"{function}({product})")
        for toolchain, detail, function in [
            (OPENBLAS, "sgemm", "openblasSgemm"),
            (OPENBLAS, "sgemm + OpenMP", "openblasParallelSgemm"),
            (OPENBLAS, "sgemv", "openblasSgemv"),
            (OPENBLAS, "sdot + OpenMP", "openblasParallelSdot"),
            (ONEDNN, "sgemm", "onednnSgemm"),
            (ONEDNN, "matmul", "onednnMatmul"),
            (LIBXSMM, "kernel", "xsmmKernel"),
            (LIBXSMM, "kernel + OpenMP", "xsmmParallelKernel"),
            (LIBXSMM, "sgemm_omp", "xsmmSgemm"),
        ]
    )


def convolution_libraries(fields: str) -> tuple[Entry, ...]:
    """Every entry point for a `Convolution` of peers/peers.h."""
    return tuple(
        library(ONEDNN, detail, f"{function}(&(Convolution){{{fields}}})")
        for detail, function in [
            ("NHWC", "onednnConvolution"),
            ("blocked + reorders", "onednnBlockedConvolution"),
            ("Winograd + reorders", "onednnWinogradConvolution"),
        ]
    )


def contraction_libraries(fields: str) -> tuple[Entry, ...]:
    """Both ways of peers/transposes.c for a `Contraction`, with each entry point that suits them."""
    return tuple(
        replace(
            library(toolchain, detail, f"{way}(&(Contraction){{{fields}}}, {multiply})"),
            helpers=("peers/transposes.c",),
        )
        for toolchain, detail, way, multiply in [
            (OPENBLAS, "one sgemm", "contractInOneProduct", "openblasSgemm"),
            (OPENBLAS, "sgemm in slices", "contractInSlices", "openblasSerialSgemm"),
            (ONEDNN, "one sgemm", "contractInOneProduct", "onednnSgemm"),
            (ONEDNN, "sgemm in slices", "contractInSlices", "onednnSgemm"),
            (LIBXSMM, "kernel in slices", "contractInSlices", "xsmmKernel"),
        ]
    )


def compilers(name: str, arguments: str, tiles: str) -> tuple[Entry, ...]:
    """gcc on peers/`name`_openmp.c, and Polly on our own source: as it comes, and with the tile sizes that suit it."""
    call, ours = f"{name}({arguments})", f"kernels/{name}.c"
    tiled = replace(POLLY, flags=(*POLLY.flags, *ONLY_TILES, "-mllvm", f"-polly-tile-sizes={tiles}"))
    return (
        Entry(GCC, "OpenMP", f"peers/{name}_openmp.c", call),
        Entry(POLLY, "", ours, call),
        Entry(tiled, "tiled", ours, call),
    )


def directives(name: str, stem: str, arguments: str, *forms: str) -> tuple[Entry, ...]:
    """Polly on our own source, and gcc on each form: "parallel simd" is `stem`ParallelSimd in operators_openmp.c."""
    calls = {form: f"{stem}{form.title().replace(' ', '')}({arguments})" for form in forms}
    return (
        *(Entry(GCC, form, "peers/operators_openmp.c", call) for form, call in calls.items()),
        Entry(POLLY, "", f"kernels/{name}.c", f"{name}({arguments})"),
    )
