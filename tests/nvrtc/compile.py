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


def compile_source(nvrtc: ctypes.CDLL, source: bytes, options: list[str]) -> tuple[bool, str]:
    """Returns whether it compiled, and the log."""
    program = ctypes.c_void_p()
    if nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernels.cu", 0, None, None) != 0:
        return False, "NVRTC cannot create a program"
    words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    status = nvrtc.nvrtcCompileProgram(program, len(words), words)
    size = ctypes.c_size_t()
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return status == 0, log.value.decode(errors="replace")


def faults_of(nvrtc: ctypes.CDLL, source: bytes, architecture: str, bits: int, *, allow_spills: bool) -> list[str]:
    options = [f"--gpu-architecture={architecture}", f"-DMDH_INDEX_BITS={bits}", "--std=c++17", "--ptxas-options=-v"]
    compiled, log = compile_source(nvrtc, source, options)
    target = f"for {architecture} with {bits}-bit indices"
    if not compiled:
        return [f"It does not compile {target}:\n{log}"]
    kernels = PROPERTIES.findall(log)
    if not kernels:
        return [f"The log names no kernel {target}:\n{log}"]
    return [f"{name} {target} spills {spill} bytes." for name, spill in kernels if int(spill) and not allow_spills]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nvrtc", type=Path, required=True, help="the library; without it the test is skipped")
    parser.add_argument("--allow-spills", action="store_true")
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
            pool.submit(faults_of, nvrtc, source, architecture, bits, allow_spills=arguments.allow_spills)
            for architecture, bits in itertools.product(ARCHITECTURES, INDEX_BITS)
        ]
    faults = [fault for job in jobs for fault in job.result()]
    print("\n".join(faults) or "All kernels compile.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
