"""The nests of drawn regions. All are exact, and stay within the n = h * w elements that each operand has.

A form writes the array $o, reads the arrays $a and $b and the scalar $k, and updates the scalar $s. $cell points to one
element, and $rows to h rows. $op, $c and $r vary the arithmetic and the radius. Other arrays are those of region.h.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import Template

from model import Lines

PARAMETERS = {
    **{"o": "unsigned* ", "a": "const unsigned* ", "b": "const unsigned* "},
    **{"cell": "unsigned* ", "rows": "unsigned** ", "k": "unsigned ", "s": "unsigned "},
}
VARIATIONS = {"op": ("+", "^", "-"), "c": ("3", "5", "77", "2654435761U"), "r": ("1", "2", "3")}


@dataclass(frozen=True)
class Form:
    name: str
    text: str
    is_total: bool = False  # It sets all of $o without reading it.
    in_place: bool = False  # $o may be $a with no fallback.
    is_plain: bool = True  # It accesses only its operands, and the host needs none of them to launch it.

    @property
    def operands(self) -> list[str]:
        return [name for name in PARAMETERS if name in Template(self.text).get_identifiers()]

    @property
    def sizes(self) -> list[str]:
        return [name for name in "hwn" if re.search(rf"\b{name}\b", self.text)]

    def inline(self, values: Mapping[str, str]) -> Lines:
        return Template(self.text).substitute(values).split("\n")

    def definition(self) -> Lines:
        """As a function, with the first of each variation."""
        values = {name: name for name in PARAMETERS} | {name: each[0] for name, each in VARIATIONS.items()}
        parameters = [*(f"int {name}" for name in self.sizes), *(PARAMETERS[name] + name for name in self.operands)]
        result, ending = ("unsigned", ["return s;"]) if "s" in self.operands else ("void", [])
        return [f"static {result} {self.name}({', '.join(parameters)}) {{", *self.inline(values), *ending, "}"]

    def call(self, values: Mapping[str, str]) -> str:
        return f"{self.name}({', '.join([*self.sizes, *(values[name] for name in self.operands)])})"


def loops(*headers: str, directive: str = "") -> str:
    return "\n".join([f"#pragma mdh {directive}".strip(), " ".join(f"for ({header})" for header in headers), ""])


ALL, ROWS, COLUMNS = "int i = 0; i < n; ++i", "int i = 0; i < h; ++i", "int j = 0; j < w; ++j"
LINE, GRID = loops(ALL), loops(ROWS, COLUMNS)
INSIDE = loops("int i = $r; i < h - $r; ++i", "int j = $r; j < w - $r; ++j")

MAPS = (
    Form("clear", LINE + "$o[i] = $k;", is_total=True),
    Form("zero", GRID + "$o[i * w + j] = 0;", is_total=True),
    Form("scale", LINE + "$o[i] = $a[i] * $c $op $k;", is_total=True, in_place=True),
    Form("combine", LINE + "$o[i] = $a[i] $op $b[i] * $c;", is_total=True, in_place=True),
    Form("axpy", LINE + "$o[i] += $k * $a[i];", in_place=True),
    Form("some", LINE + "if ($a[i] % $c == 1) $o[i] = $a[i] / 2 $op $k;", in_place=True, is_plain=False),
    Form("alternate", loops("int i = n - 1; i >= 0; i -= 2") + "$o[i] = $a[i] $op $k;", in_place=True),
    Form("reverse", LINE + "$o[i] = $a[n - 1 - i] $op i;", is_total=True),
    Form("rectify", GRID + "$o[i * w + j] = LARGER($a[i * w + j], 1U << 30) $op i;", is_total=True, in_place=True),
    Form("bias", GRID + "$o[i * w + j] = $a[i * w + j] $op $b[j];", is_total=True, in_place=True),
    Form("outer", GRID + "$o[i * w + j] = $a[i] * ($b[j] | 1);", is_total=True),
    Form("transpose", GRID + "$o[i * w + j] = $a[j * h + i];", is_total=True),
    Form("column", loops(ROWS) + "$o[i * w + w - 1] = $a[i * w + 1] $op $k;", in_place=True),
    Form("corner", loops("int i = 0; i < h / 2; ++i", "int j = 1; j < w; ++j") + "$o[i * w + j] $op= $a[i * w + j];"),
    Form("scaleBy", LINE + "$o[i] = $a[i] * $c $op *$cell;", is_total=True, in_place=True),
)
STENCILS = (
    Form("threePoints", loops("int i = $r; i < n - $r; ++i") + "$o[i] = $a[i - $r] + $c * $a[i] $op $a[i + $r];"),
    Form("clampedLine", LINE + "$o[i] = $a[clamp(i - 2 * $r, n)] * $c $op $a[clamp(i + 5, n)];", is_total=True),
    Form(
        "fivePoints",
        INSIDE + "$o[i * w + j] = $a[(i - $r) * w + j] + $c * $a[(i + $r) * w + j] + $a[i * w + j - $r]\n"
        "$op $a[i * w + j + $r] + $a[i * w + j] + $k;",
    ),
    Form(
        "upwind",
        loops("int i = 0; i < h - 2 * $r; ++i", COLUMNS) + "$o[i * w + j] $op= $a[(i + 2 * $r) * w + j] * $c;",
    ),
    Form(
        "clampedGrid",
        GRID + "$o[i * w + j] = $a[clamp(i - 3, h) * w + j] * $c $op $a[clamp(i + $r, h) * w + clamp(j + 1, w)];",
        is_total=True,
    ),
    Form("periodic", GRID + "$o[i * w + j] = $a[(i + $r) % h * w + j] * $c $op $a[i * w + j];", is_total=True),
)
PRODUCTS = (
    Form(
        "gemv",
        loops(ROWS) + f"{{\nunsigned sum = 0;\nfor ({COLUMNS}) sum += $a[i * w + j] * $b[j];\n$o[i] = sum;\n}}",
    ),
    Form("gemvAdd", GRID + "$o[i] += $a[i * w + j] * $b[j];"),
    Form("gemvTransposed", GRID + "$o[j] += $a[i * w + j] * $b[i];"),
    Form(
        "gemm",
        loops(ROWS, COLUMNS, "int l = 0; l < w / 16 + 2 && l < h; ++l")
        + "$o[i * w + j] += $a[i * w + l] * $b[l * w + j];",
    ),
    Form(
        "convolve",
        loops(
            "int i = 0; i < h - 2; ++i", "int j = 0; j < w - 2; ++j", "int y = 0; y < 3; ++y", "int x = 0; x < 3; ++x"
        )
        + "$o[i * w + j] += $a[(i + y) * w + j + x] * $b[3 * y + x];",
    ),
)
REDUCTIONS = (
    Form("addUp", LINE + "$s $op= $a[i];"),
    Form("dot", LINE + "$s += $a[i] * $b[i];"),
    Form("peak", GRID + "if ($a[i * w + j] > $s) $s = $a[i * w + j];"),
    Form("addInto", LINE + "*$cell $op= $a[i];"),
    Form("scan", loops(ALL, directive="( scan(+):$s )") + "{\n$s += $a[i];\n$o[i] = $s;\n}", True, in_place=True),
    Form("histogram", loops(ALL, directive="bounds($o[0:8])") + "$o[$a[i] % 8] += $c;"),
    Form(
        "leftovers",
        "{\nint i;\nunsigned last = 0;\n"
        + loops("i = 0; i < n; ++i")
        + "$o[i] = last = $a[i] * $c;\n$s += last + i;\n}",
        is_total=True,
        in_place=True,
    ),
)
OTHERS = tuple(
    Form(name, text, is_plain=False)
    for name, text in {
        "makeOrder": LINE + "order[i] = ($a[i] $op $k) % n;",
        "gather": LINE + "$o[i] = $a[order[i]] $op i;",
        "gatherTwice": LINE + "$o[i] $op= $a[order[order[i]]];",
        "scatter": loops(ALL, directive="( +:$o[order[i]] )") + "$o[order[i]] += $a[i];",
        "bounded": loops("int i = 0; i < (int)order[$r]; ++i") + "$o[i] $op= $a[i];",
        "ragged": loops(ROWS) + "for (unsigned j = order[i] / 2; j < order[i]; ++j) $o[i] += $a[j];",
        "pack": LINE + "{\ncells[i].key = $a[i];\ncells[i].halves[1] $op= $k;\n}",
        "unpack": LINE + "$o[i] = cells[i].key $op cells[i].halves[1] + cells[i].wide;",
        "spell": LINE + "text[i] = $a[i] % 61 ? 'a' + $a[i] % 26 : 0;",
        "readText": LINE + "$o[i] $op= text[i];",
        "toDigits": GRID + "digits[i * w + j] = $a[i * w + j] % 16;",
        "multiplyDigits": GRID + "{\nfloat sum = 0;\n"
        "for (int l = 0; l < 3; ++l) sum += digits[i * w + l] * digits[l * w + j];\nsums[i * w + j] = sum;\n}",
        "lowerSums": GRID + "sums[i * w + j] = LARGER(sums[i * w + j] - digits[j] * $r, 1);",
        "fromSums": GRID + "$o[i * w + j] $op= (unsigned)sums[i * w + j];",
    }.items()
)
THROUGH_ROWS = Form("throughRows", GRID + "$rows[i][j] $op= $a[i * w + j] * $c;", is_plain=False)
WEIGH = Form(
    "weigh", loops("int i = 0; i < BallastElements; ++i") + "ballast[i] = ballast[i] * 3 + $k;", is_plain=False
)

FORMS = (*MAPS, *STENCILS, *PRODUCTS, *REDUCTIONS, *OTHERS)
BY_NAME = {form.name: form for form in (*FORMS, THROUGH_ROWS, WEIGH)}

# Chains that real programs hold. After each form come its arrays, in the order $o, $a, $b.
IDIOMS = (
    "zero x; gemm x y z; bias x x y; rectify x x",
    "zero x; convolve x y z; bias x x z; rectify y x",
    "gemvAdd x y z; gemvTransposed z y x",
    "gemv x y z; gemvTransposed v y z",
    "gemv x y z; outer z x y",
    "axpy x y; dot x z",
    "axpy x y; axpy z v; dot z z",
    "transpose x y; gemm z x y",
    "outer x y z; gemv y x z",
    "scale x y; threePoints z x",
    "rectify x y; fivePoints y x",
    "scale x y; combine z x y; addUp z",
    "scale x x; scan y x",
    "combine x y z; histogram y x",
    "addInto x; scaleBy y x",
    "makeOrder x; gather y z",
    "makeOrder x; scatter y x",
    "makeOrder x; bounded y z; ragged z x",
    "pack x; unpack y",
    "toDigits x; multiplyDigits; lowerSums; fromSums y",
)
