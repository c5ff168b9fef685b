"""The libraries and compilers that we compare with."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from model import Entry, Toolchain


def find_mkl() -> tuple[Toolchain, ...]:
    """MKL, if gcc finds its library. Intel's setvars.sh sees to that through LIBRARY_PATH."""
    if not shutil.which("gcc"):
        return ()
    found = subprocess.run(["gcc", "-print-file-name=libmkl_rt.so"], capture_output=True, text=True).stdout.strip()
    libraries = ("-lmkl_rt", f"-Wl,-rpath,{Path(found).parent}")
    return (Toolchain("MKL", "gcc", ("-O2", "-fopenmp", "-DWITH_MKL"), libraries),) if Path(found).is_absolute() else ()


MDHCC = "mdhcc"  # The name of our own toolchain. As a compiler, it stands for that of the build.
NO_REGION = Toolchain("no region", MDHCC, ("-O2", "-DWITHOUT_REGIONS"), variables=(("MDH_DEVICE", "cpu"),))

OPENBLAS = Toolchain("OpenBLAS", "gcc", ("-O2", "-fopenmp"), ("-lopenblas",))
ONEDNN = Toolchain("oneDNN", "gcc", ("-O2", "-fopenmp"), ("-ldnnl",))
LIBXSMM = Toolchain("LIBXSMM", "gcc", ("-O2", "-fopenmp"), ("-lxsmmext", "-lxsmm", "-lopenblas", "-ldl"))
EACH_BLAS = (OPENBLAS, *find_mkl())
LIBRARY_SOURCES = dict.fromkeys(EACH_BLAS, "peers/blas.c") | {ONEDNN: "peers/onednn.c", LIBXSMM: "peers/libxsmm.c"}

FAST = ("-O3", "-march=native", "-ffast-math")
POLLY_PARALLEL = ("-mllvm", "-polly", "-mllvm", "-polly-parallel")
# By default Polly packs whatever looks like a matrix product, which takes it half a minute to compile.
ONLY_TILES = ("-mllvm", "-polly-pattern-matching-based-opts=0")
GCC = Toolchain("gcc", "gcc", (*FAST, "-fopenmp"))
POLLY = Toolchain("Polly", "clang-19", (*FAST, "-fveclib=libmvec", *POLLY_PARALLEL), ("-lgomp",))

# Neither gets a peer's flags: -ffast-math would let a NaN through the check.
EXACT = ("-O3", "-march=native", "-ffp-contract=off")
HARNESS = Toolchain("harness", "gcc", EXACT)
# Gives the expected results. Tiles keep the order of each sum, and save a minute on a large product.
PLAIN_LOOP = Toolchain("plain loop", "clang-19", (*EXACT, "-mllvm", "-polly", *ONLY_TILES))


def library(toolchain: Toolchain, detail: str, call: str) -> Entry:
    return Entry(toolchain, detail, LIBRARY_SOURCES[toolchain], call)


def each_blas(detail: str, call: str) -> tuple[Entry, ...]:
    return tuple(library(toolchain, detail, call) for toolchain in EACH_BLAS)


def product_libraries(sizes: str, arrays: str, transposed: str = "") -> tuple[Entry, ...]:
    """Every entry point for a `Product` of peers/peers.h. `transposed` may hold "A" and "B"."""
    product = f"(&(Product){{{sizes}, {int('A' in transposed)}, {int('B' in transposed)}, {arrays}}})"
    return (
        *each_blas("sgemm", f"blasSgemm{product}"),
        *each_blas("sgemm + OpenMP", f"blasParallelSgemm{product}"),
        *each_blas("sgemv", f"blasSgemv{product}"),
        *each_blas("sger", f"blasSger{product}"),
        *each_blas("sdot + OpenMP", f"blasParallelSdot{product}"),
        library(ONEDNN, "sgemm", f"onednnSgemm{product}"),
        library(ONEDNN, "matmul", f"onednnMatmul{product}"),
        library(LIBXSMM, "kernel", f"xsmmKernel{product}"),
        library(LIBXSMM, "kernel + OpenMP", f"xsmmParallelKernel{product}"),
        library(LIBXSMM, "sgemm_omp", f"xsmmSgemm{product}"),
    )


def convolution_libraries(fields: str) -> tuple[Entry, ...]:
    """Every entry point for a `Convolution` of peers/peers.h."""
    return tuple(
        library(ONEDNN, detail, f"{function}(&(Convolution){{{fields}}})")
        for detail, function in [
            ("direct", "onednnConvolution"),
            ("blocked + reorders", "onednnBlockedConvolution"),
            ("Winograd + reorders", "onednnWinogradConvolution"),
        ]
    )


def contraction_libraries(fields: str) -> tuple[Entry, ...]:
    """Both ways of peers/transposes.c for a `Contraction`, with each entry point that suits them."""

    def call(way: str, multiply: str) -> str:
        return f"{way}(&(Contraction){{{fields}}}, {multiply})"

    entries = (
        *each_blas("one sgemm", call("contractInOneProduct", "blasSgemm")),
        *each_blas("sgemm in slices", call("contractInSlices", "blasSerialSgemm")),
        library(ONEDNN, "one sgemm", call("contractInOneProduct", "onednnSgemm")),
        library(ONEDNN, "sgemm in slices", call("contractInSlices", "onednnSgemm")),
        library(LIBXSMM, "kernel in slices", call("contractInSlices", "xsmmKernel")),
    )
    return tuple(replace(entry, helpers=("peers/transposes.c",)) for entry in entries)


def compilers(name: str, arguments: str, family: str, *forms: str, tiles: str = "") -> tuple[Entry, ...]:
    """gcc on each form, and Polly on our own source: as it comes, and with the tile sizes that suit it, if any.

    The form "parallel simd" of n_body is nBodyParallelSimd in peers/`family`_openmp.c.
    """

    def function(form: str) -> str:
        first, *others = [*name.split("_"), *form.split()]
        return first + "".join(word.capitalize() for word in others)

    call, ours = f"{name}({arguments})", f"kernels/{name}.c"
    tiled = replace(POLLY, flags=(*POLLY.flags, *ONLY_TILES, "-mllvm", f"-polly-tile-sizes={tiles}"))
    return (
        *(Entry(GCC, form, f"peers/{family}_openmp.c", f"{function(form)}({arguments})") for form in forms),
        Entry(POLLY, "", ours, call),
        *([Entry(tiled, "tiled", ours, call)] if tiles else []),
    )
