#!/usr/bin/env python3
"""Prints the constants and polynomials of the vector functions for one type. Needs mpmath.

Usage: fit.py float > codegen/print/preludes/math_float.inc, and likewise for double.

Each polynomial is the one of least degree that meets its bound, found by Remez's exchange on a grid. Its coefficients
are rounded one at a time, from the lowest, and the others are then fitted again to make up for that.
"""

import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mpmath import mp  # type: ignore[import-not-found,import-untyped,unused-ignore]

mp.prec = 200
Real = Any
Curve = Callable[[Real], Real]
GRID = 300
EXCHANGES = 8  # Where a weight vanishes inside the range, the exchange may go round in circles.
REFITTED = 4  # Rounding the higher coefficients changes too little to matter.
LONGEST_CHAIN = 10  # A longer polynomial is split into even and odd powers, which halves its latency.


@dataclass(frozen=True)
class Fit:
    name: str
    meaning: str
    start: Real
    end: Real
    target: Curve
    weight: Curve  # Turns the polynomial's error into the relative error of the function it serves.
    bound: float  # In units of 2^-digits.


def rounded(value: Real, digits: int) -> Real:
    return mp.fadd(value, 0, prec=digits)


def parts(value: Real, widths: list[int]) -> list[Real]:
    """Rounded down, so that all are positive: their products with a zero or an infinity then have one sign."""
    found: list[Real] = []
    for width in widths:
        found.append(mp.fadd(value - sum(found), 0, prec=width, rounding="d"))
    return found


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    peaks = [0]
    for at, error in enumerate(errors):
        if error * errors[peaks[-1]] < 0:
            peaks.append(at)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = at
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def errors_of(coefficients: list[Real], xs: list[Real], ys: list[Real], weights: list[Real]) -> list[Real]:
    return [w * (mp.polyval(coefficients[::-1], x) - y) for x, y, w in zip(xs, ys, weights, strict=True)]


def minimax(xs: list[Real], ys: list[Real], weights: list[Real], terms: int) -> tuple[list[Real], Real]:
    """The coefficients, lowest first, and the largest weighted error."""
    nodes = [(2 * k + 1) * len(xs) // (2 * terms + 3) for k in range(terms + 1)]
    tried = []
    for _ in range(EXCHANGES):
        rows = [[xs[at] ** p for p in range(terms)] + [(-1) ** k / weights[at]] for k, at in enumerate(nodes)]
        *coefficients, level = mp.lu_solve(mp.matrix(rows), mp.matrix([ys[at] for at in nodes]))
        errors = errors_of(coefficients, xs, ys, weights)
        worst = max(map(abs, errors))
        tried.append((coefficients, worst))
        nodes = alternating_peaks(errors, terms + 1)
        if worst < 1.02 * abs(level) or len(nodes) <= terms:
            break
    return min(tried, key=lambda attempt: attempt[1])


def solve(fit: Fit, digits: int, terms: int = 2) -> tuple[list[Real], Real]:
    xs = [fit.start + (fit.end - fit.start) * mp.sin(mp.pi * (k + 0.5) / (2 * GRID)) ** 2 for k in range(GRID)]
    ys = [fit.target(x) for x in xs]
    weights = [abs(fit.weight(x)) * 2**digits for x in xs]
    while (excess := minimax(xs, ys, weights, terms)[1] / fit.bound) > 1:
        terms += max(1, int(mp.log(excess, 3000)))
    fixed: list[Real] = []
    tried = []
    rest, rest_weights = ys, weights
    while len(fixed) < min(terms, REFITTED):
        found = fixed + [rounded(value, digits) for value in minimax(xs, rest, rest_weights, terms - len(fixed))[0]]
        tried.append((found, max(map(abs, errors_of(found, xs, ys, weights)))))
        fixed = found[: len(fixed) + 1]
        rest = [(y - fixed[-1]) / x for x, y in zip(xs, rest, strict=True)]
        rest_weights = [abs(w * x) for x, w in zip(xs, rest_weights, strict=True)]
    return min(tried, key=lambda attempt: attempt[1])


def constants(digits: int) -> dict[str, Real]:
    is_float = digits == 24
    values = {"pi": mp.pi, "two_over_pi": 2 / mp.pi, "ln2": mp.ln2}
    values |= {"log2_e": 1 / mp.ln2, "log2_e_fine": 1 / mp.ln2 - 1, "log10_e_fine": 1 / mp.ln10 - 0.5}
    twelfth = mp.mpf(1) / 12
    values |= {"twelfth": twelfth, "twelfth_low": twelfth - rounded(twelfth, digits)}
    # The high part times any exponent is exact.
    for name, value in {"ln2": mp.ln2, "log10_2": mp.log10(2)}.items():
        values[name + "_high"], values[name + "_low"] = parts(value, [15 if is_float else 41, digits])
    short = 12 if is_float else 33
    for name, widths in {"right_angle": [digits] * 3, "short_angle": [short] * 3 + [digits]}.items():
        values |= {f"{name}_{k + 1}": part for k, part in enumerate(parts(mp.pi / 2, widths))}
    # At these ends the functions have become 1 and 0.
    values |= {"erf_end": 4 if is_float else 6, "erfc_end": 10.25 if is_float else 27.5}
    values |= {"erf_step": 0.125 if is_float else 0.5, "erfc_centre": 2 if is_float else 4}
    return {name: mp.mpf(value) for name, value in values.items()}


def fits(digits: int) -> Iterator[Fit]:
    named = constants(digits)
    centre = named["erfc_centre"]
    # Each reduction may pass its ideal range a little, since it picks its multiple with a rounded product.
    r, angle = mp.ln2 / 2 + 0.001, mp.pi / 4 + (0.02 if digits == 24 else 0.001)

    def relative(
        name: str, meaning: str, span: tuple[Real, Real], whole: Curve, known: Curve, factor: Curve, bound: float
    ) -> Fit:
        """P in whole(x) = known(x) + factor(x) P(x)."""
        return Fit(
            name, meaning, *span, lambda x: (whole(x) - known(x)) / factor(x), lambda x: factor(x) / whole(x), bound
        )

    def one(_: Real) -> Real:
        return 1

    def same(x: Real) -> Real:
        return x

    def square(x: Real) -> Real:
        return x * x

    def of_root(function: Curve) -> Curve:
        return lambda x: function(mp.sqrt(x)) / mp.sqrt(x)

    def scaled_erfc(q: Real) -> Real:
        x = centre * (1 + q) / (1 - q)
        return (x + centre) * mp.erfc(x) * mp.exp(x * x)

    yield relative("exp", "e^x = 1 + x P(x)", (-r, r), mp.exp, one, same, 1.7)
    yield relative("exp2", "2^x = 1 + x P(x)", (-0.5, 0.5), lambda x: 2**x, one, same, 1.7)
    yield relative("expm1", "e^x - 1 = x + x^2 P(x)", (-r, r), mp.expm1, same, square, 0.3)
    yield relative("exp2m1", "2^x - 1 = x P(x)", (-0.5, 0.5), lambda x: 2**x - 1, lambda _: 0, same, 0.3)
    yield relative("log", "ln(1 + x) = x + x^2 P(x)", (-0.25, 0.5), mp.log1p, same, square, 0.7)
    yield relative(
        "atanh",
        "2 atanh(s / 2) = s + s^3 / 12 + s^5 P(s^2)",
        (0, 0.16),
        of_root(lambda s: 2 * mp.atanh(s / 2)),
        lambda x: 1 + x / 12,
        square,
        0.001,
    )
    yield relative("sin", "sin x = x + x^3 P(x^2)", (0, angle**2), of_root(mp.sin), one, same, 0.3)
    yield relative("cos", "cos x = 1 + x^2 P(x^2)", (0, angle**2), lambda x: mp.cos(mp.sqrt(x)), one, same, 0.3)
    yield relative("atan", "atan x = x + x^3 P(x^2)", (0, 1), of_root(mp.atan), one, same, 0.5)
    yield Fit(
        "erf",
        "erf x = 1 - 2^(x P(x))",
        0,
        named["erf_end"],
        lambda x: mp.log(mp.erfc(x), 2) / x,
        lambda x: x * mp.ln2 * (mp.erfc(x) + 2.0 ** (2 - digits)) / mp.erf(x),
        2,
    )
    last = (named["erfc_end"] - centre) / (named["erfc_end"] + centre)
    meaning = "erfc x = e^(-x^2) P((x - centre) / (x + centre)) / (x + centre)"
    yield Fit("erfc", meaning, -1, last, scaled_erfc, lambda q: 1 / scaled_erfc(q), 2)


def literal(value: Real, digits: int) -> str:
    number = float(rounded(value, digits))
    return f"{number:#.9g}f" if digits == 24 else repr(number)


def horner(name: str, variable: str, coefficients: list[Real], digits: int) -> Iterator[str]:
    yield f"  $vector {name} = $all({literal(coefficients[-1], digits)});"
    for coefficient in coefficients[-2::-1]:
        yield f"  {name} = $mad({name}, {variable}, $all({literal(coefficient, digits)}));"


def polynomial(fit: Fit, digits: int) -> Iterator[str]:
    coefficients, error = solve(fit, digits)
    yield f"\n// {fit.meaning}, with a relative error of {float(error):.2g} * 2^-{digits}."
    yield f"MDH_MATH $vector ${fit.name}_fit($vector x) {{"
    if len(coefficients) <= LONGEST_CHAIN:
        yield from horner("p", "x", coefficients, digits)
        yield "  return p;\n}"
        return
    # The two lowest terms come last, where the order of the sums decides the error.
    yield "  const $vector square = x * x;"
    yield from horner("even", "square", coefficients[2::2], digits)
    yield from horner("odd", "square", coefficients[3::2], digits)
    first, second = (f"$all({literal(value, digits)})" for value in coefficients[:2])
    yield f"  return $mad($mad($mad(odd, x, even), x, {second}), x, {first});\n}}"


def erf_around(point: Real, digits: int, terms: int) -> list[Real]:
    """Highest coefficient first. The function is exactly 0 at the first point, and 1 around the last ones."""
    reach = constants(digits)["erf_step"] / 2
    if mp.erfc(point - reach) < 1.5 * 2.0**-digits:
        return [0] * (terms - 1) + [1]
    if point == 0:
        first = Fit("", "", 0, reach, lambda x: mp.erf(x) / x, lambda x: x / mp.erf(x), mp.inf)
        return [*solve(first, digits, terms - 1)[0][::-1], 0]
    fit = Fit("", "", -reach, reach, lambda x: mp.erf(point + x), lambda x: 1 / mp.erf(point + x), mp.inf)
    return solve(fit, digits, terms)[0][::-1]


def erf_table(digits: int) -> Iterator[str]:
    lanes, terms = (16, 5) if digits == 24 else (8, 15)
    columns = [erf_around(k * constants(digits)["erf_step"], digits, terms) for k in range(2 * lanes)]
    yield "\n// Row by row, the coefficients of erf(k * step + x), highest first."
    yield "#if MDH_MATH_BYTES == 64\nMDH_MATH_TABLE $vector $erf_table[][2] = {"
    for row in zip(*columns, strict=True):
        low, high = (", ".join(literal(value, digits) for value in row[at : at + lanes]) for at in (0, lanes))
        yield textwrap.fill(f"{{{{{low}}}, {{{high}}}}},", 120, initial_indent="  ", subsequent_indent="    ")
    yield "};\n#endif"


def main() -> None:
    if sys.argv[1:] not in (["float"], ["double"]):
        sys.exit(__doc__)
    digits = 24 if sys.argv[1] == "float" else 53
    print("// Constants and polynomials, printed by tests/math/fit.py.")
    for name, value in constants(digits).items():
        print(f"#define ${name} {literal(value, digits)}")
    for fit in fits(digits):
        print("\n".join(polynomial(fit, digits)))
    print("\n".join(erf_table(digits)))


if __name__ == "__main__":
    main()
