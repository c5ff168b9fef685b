"""Compiles the CUDA that a command prints with the real NVRTC, and fails on an error or a register spill."""

import argparse
import ctypes
import itertools
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SKIPPED = 77  # For CTest.
ARCHITECTURES = ("sm_80", "sm_90")
INDEX_BITS = (32, 64)
PROPERTIES = re.compile(r"Function properties for (\w+)\n.*?(\d+) bytes spill stores")
VARIANT = re.compile(r"^#if (MDH_INDEX_BITS)?[^\n]*MDH_VARIANT == (\d+).*?^MDH_KERNEL\((\w+)", re.MULTILINE | re.DOTALL)


def text_of(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, part: str) -> str:
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{part}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value + 1)
    getattr(nvrtc, f"nvrtcGet{part}")(program, text)
    return text.value.decode(errors="replace")


def compile_source(nvrtc: ctypes.CDLL, source: bytes, options: list[str]) -> tuple[str, str]:
    """Returns the PTX, which is empty after an error, and the log."""
    program = ctypes.c_void_p()
    if nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernels.cu", 0, None, None) != 0:
        return "", "NVRTC cannot create a program"
    words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    status = nvrtc.nvrtcCompileProgram(program, len(words), words)
    ptx = text_of(nvrtc, program, "PTX") if status == 0 else ""
    log = text_of(nvrtc, program, "ProgramLog")
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return ptx, log


def faults_of(nvrtc: ctypes.CDLL, source: bytes, options: list[str], arguments: argparse.Namespace) -> list[str]:
    ptx, log = compile_source(nvrtc, source, [*options, "--std=c++17", "--ptxas-options=-v"])
    target = f"with {' '.join(options)}"
    if not ptx:
        return [f"It does not compile {target}:\n{log}"]
    kernels = PROPERTIES.findall(log)
    if not kernels:
        return [f"The log names no kernel {target}:\n{log}"]
    faults = [f"The PTX {target} lacks {wanted}." for wanted in arguments.expect if not re.search(wanted, ptx)]
    spills = [f"{name} {target} spills {spill} bytes." for name, spill in kernels if int(spill)]
    return faults if arguments.allow_spills else faults + spills


def selections_of(source: bytes, pattern: str | None, bits: int) -> list[list[str]]:
    """The options that select each kernel whose name matches, or one empty list for all kernels at once."""
    if pattern is None:
        return [[]]
    return [
        [f"-DMDH_VARIANT={number}"]
        for only_narrow, number, name in VARIANT.findall(source.decode())
        if re.search(pattern, name) and (bits == min(INDEX_BITS) or not only_narrow)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nvrtc", type=Path, required=True, help="the library; without it the test is skipped")
    parser.add_argument("--allow-spills", action="store_true")
    parser.add_argument("--kernels", metavar="REGEX", help="compile only these, each by itself")
    parser.add_argument("--expect", metavar="REGEX", action="append", default=[], help="what each PTX must show")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    if not arguments.nvrtc.is_file():
        print("This machine lacks the CUDA toolkit.")
        return SKIPPED

    # A result from the driver's cache would come without the log.
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    nvrtc = ctypes.CDLL(str(arguments.nvrtc))
    source = subprocess.run(arguments.command, check=True, stdout=subprocess.PIPE).stdout
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(faults_of, nvrtc, source, [f"-arch={target}", f"-DMDH_INDEX_BITS={bits}", *only], arguments)
            for target, bits in itertools.product(ARCHITECTURES, INDEX_BITS)
            for only in selections_of(source, arguments.kernels, bits)
        ]
    faults = [fault for job in jobs for fault in job.result()] if jobs else ["No kernel has such a name."]
    print("\n".join(faults) or "All kernels compile.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
