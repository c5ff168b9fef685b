#!/usr/bin/env python3
"""Clang, but the kernels of the first candidates get the faults that the file FAULTS lists, one each."""

import os
import re
import sys
from pathlib import Path

CODE = {
    "crash": "*(volatile int*)0 = 1;",
    "hang": 'for (;;) __asm__ volatile("");',
    "wrong": "if (group_id == 0) ((float*)buffers[0])[3] += 0.5f;",
    "stray": "((volatile float*)buffers[1])[0] = 0;",
    "unbuilt": "nonsense",
}

source, faults = Path(sys.argv[-1]), Path(os.environ["FAULTS"])
if "-c" in sys.argv and "_tuned" in source.read_text() and (left := faults.read_text().split()):
    faults.write_text(" ".join(left[1:]))
    source.write_text(re.sub(r"(_tuned1\)\([^{]*\{)", rf"\1 {CODE[left[0]]}", source.read_text()))
os.execvp("clang", ["clang", *sys.argv[1:], "-O0"])
