"""compare.py SOURCE STEM [MDHCC-OPTION...]: runs each nest's MLIR in its place, and compares the output with gcc's.

A directive must have a line of its own. The exported function's comments say what to pass.
"""

import re
import subprocess
import sys
from pathlib import Path

COMPILE = Path(__file__).parents[3] / "mlir/compile"
TYPES = {"i8": "char", "i16": "short", "i32": "int", "i64": "long", "index": "long", "f32": "float", "f64": "double"}
MEMREF = "typedef struct { const void *block, *data; long offset, size, stride; } Memref;"


def call_of(comments: str, name: str, signature: str) -> str:
    spellings = dict(re.findall(r"//   %(\w+) is (.*)", comments))
    types, values = [], []
    for argument, kind in re.findall(r"%(\w+): ([^,]+)", signature):
        value = spellings.get(argument, argument)
        types.append(TYPES.get(kind, "Memref*"))
        values.append(value if kind in TYPES else f"&(Memref){{0, {value}, 0, 0, 1}}")
    function = f"_mlir_ciface_{name}"
    return f"{MEMREF} void {function}({', '.join(types)}); {function}({', '.join(values)}); if (0)"


def output_of(program: str) -> list[str]:
    return subprocess.run([program], check=True, capture_output=True, text=True).stdout.splitlines()


def main() -> int:
    source, stem, *options = sys.argv[1:]
    subprocess.run(["mdhcc", "--emit=mlir", *options, source, "-o", f"{stem}.mlir"], check=True)
    lines = Path(source).read_text().splitlines()
    exported = Path(f"{stem}.mlir").read_text()
    functions = re.findall(r"// \S+:(\d+):.*\n((?://.*\n)*)func.func @(\w+)\((.*)\) attr", exported)
    for line, comments, name, signature in functions:
        lines[int(line) - 1] = call_of(comments, name, signature)
    if any(line.startswith("#pragma mdh") for line in lines):
        sys.exit("a nest was not replaced")
    Path(f"{stem}.c").write_text("\n".join(lines) + "\n")
    include = f"-I{Path(source).parent}"
    # gcc 12 lacks __bf16, and its library the functions that round to one.
    compiler, *flags = ["clang", "--rtlib=compiler-rt"] if "bf16" in exported else ["gcc"]
    subprocess.run([COMPILE, f"{stem}.mlir", f"{stem}.c", include, *flags, "-O2", "-o", f"{stem}.exported"], check=True)
    subprocess.run([compiler, *flags, source, "-o", f"{stem}.plain", "-lm"], check=True)
    expected, actual = output_of(f"{stem}.plain"), output_of(f"{stem}.exported")
    for want, got in zip(expected, actual, strict=True):
        if want != got:
            print(f"expected {want}, got {got}")
    return int(not expected or expected != actual)


sys.exit(main())
