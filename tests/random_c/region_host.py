"""Statements in which the host uses the memory of nests. `note` hashes what it sees."""

from string import Template

from model import Lines, require
from region_calls import run
from region_model import HOST_STATEMENTS, Manner, Place, RegionDraft
from region_nests import BY_NAME


def spelled(draft: RegionDraft, place: Place, *texts: str) -> Lines:
    """One of the texts. $x and $y are arrays that lie apart, $z is any, $e and $f are elements, $i is an index."""
    first, second = map(draft.slice_of, draft.apart(place, 2))
    values = {"x": first, "y": second, "z": draft.any_array(place), "i": f"({draft.index(place)})"}
    values |= {"e": draft.element(place), "f": draft.element(place), "v": draft.value(place)}
    values |= {"s": draft.pick(place.scalars), "count": draft.pick(["1", "w", "n / 2", "n"])}
    return Template(draft.pick(texts)).substitute(values).split("\n")


def add(weight: float, name: str, *texts: str, nests: str = "", is_opaque: bool = False) -> None:
    """`nests` names the forms that use the same arrays of region.h. They are likely to run before and after."""

    def around(draft: RegionDraft, place: Place, chance: float) -> Lines:
        if not nests or not draft.chance(chance):
            return []
        return run(draft, place, BY_NAME[draft.pick(nests.split())], [each.text for each in draft.apart(place, 3)])

    def statement(draft: RegionDraft, place: Place) -> Lines:
        require(not is_opaque or draft.manner is Manner.WILD)
        return [*around(draft, place, 0.7), *spelled(draft, place, *texts), *around(draft, place, 0.3)]

    statement.__name__ = name
    HOST_STATEMENTS.add(weight)(statement)


add(
    6,
    "read",
    *("note($e);", "note($e);", "$s += $e;", "note(LARGER($e, $f));", "note($x[$y[$i] % n]);"),
    *("note($s % 2 ? $e : $f);", "note($e % 2 && $f % 3);", "note(total);", "note($s);"),
    "note(({ unsigned value = $e; value * $f; }));",
    "{\nconst unsigned copies[] = {$e, $f};\nnote(copies[0] - copies[1]);\n}",
    "{\nchar sized[$e % 7 + 1];\nnote(sizeof sized + sizeof $f);\n}",
    "switch ($e % 3) {\ncase 0: note($f);\ncase 1: note(1);\n}",
)
add(
    6,
    "write",
    *("$e = $v;", "$e = $v;", "$e += $v;", "$e ^= $f >> 3;", "++$e;", "note(($e)--);", "$x[$i] = $y[0] = $s;"),
    *("$x[$y[$i] % n] = $s;", "*($s % 2 ? &$e : &$f) += 5;", "$s = $v;", "total += $v;"),
    *("EXCHANGE(unsigned, $e, $f);", "((unsigned char*)$z)[4 * $i + 1] ^= 0x55;"),
)
add(
    3,
    "host_loop",
    "for (int at = 0; at < $count; ++at) $x[at] += $z[at] * 3;",
    "for (int at = 0; at < h; ++at) $x[at * w] = $z[at * w + w - 1];",
    "for (int at = n - 1; at >= 0; at -= 7) note($z[at]);",
    "for (unsigned* at = $z; at < $z + $count; ++at) *at = *at / 2 + $s;",
    "for (int at = 0; at < n && $z[at] % 8; ++at) note(at);",
    "for (long at = 1; at <= $count - 1; at++) $x[n - at] ^= $y[at - 1] + $z[w];",
    "{\nint at;\nfor (at = w; at < n; ++at) $x[at - w] += $z[at];\nnote(at);\n}",
    "for (int y = 0; y < h; y += 2) for (int at = 0; at < w - 1; ++at) ((unsigned(*)[w])$x)[y][at] -= $z[at];",
    "for (int at = 0; at < $count; ++at) if (at % 3) $x[at] = $s; else note($y[at]);",
    "for (int at = 0; at < n / 4; ++at) ((struct Quad*)$x)[at].at[1] = ((unsigned short*)$z)[at];",
    "for (int at = 0; at < (int)($y[0] % n); ++at) ++$x[at];",
    "note(checksum($z, $z + $count));",
)
add(
    2,
    "struct_copy",
    "*(struct Quad*)$x = *(struct Quad*)($y + n - 4);",
    "*(struct Quad*)($x + w) = turned(*(struct Quad*)$z);",
    "{\nconst struct Quad quad = turned(*(struct Quad*)$z);\nnote(quad.at[2]);\n}",
)
add(
    1.5,
    "array_of_structs",
    "note(cells[$i].key);",
    "cells[$i] = cells[0];",
    "cells[$i] = (struct Cell){$e, {1, 2}, $f};",
    "{\nconst struct Cell cell = cells[$i];\nnote(cell.key + cell.halves[1]);\n}",
    "(cells + $i)->halves[$s % 2] += $e;",
    nests="pack pack unpack",
)
add(
    1.5,
    "union_member",
    "((union Word*)$z)[$i].bits.middle += $s;",
    "note(((union Word*)$z + $i)->bits.high);",
    "((union Word*)$z)[$i].bytes[2] = $s;",
    "__imag__ *(_Complex unsigned*)$z += $s;",
)
add(
    1,
    "subscript",
    "order[$i] = $e % n;",
    "order[1] = $s % n;",
    "note($z[order[$i]]);",
    nests="makeOrder gather bounded",
)
add(0.5, "real", "digits[$i] = $e % 16;", 'printf("%g\\n", sums[$i]);', nests="toDigits multiplyDigits")
add(
    4,
    "memory_function",
    "memcpy($x, $y, $count * sizeof(unsigned));",
    "memcpy((char*)$x + 1, (char*)$y + 2, 4 * $count - 3);",
    "__builtin_memcpy(&$s, &$e, sizeof $s);",
    "memmove($z + 1, $z, (n - 1) * sizeof(unsigned));",
    "memset($z, $v, $count * sizeof(unsigned));",
    "memset($z, 1, 0);",
    "note(memcmp($x, $y, $count * sizeof(unsigned)) > 0);",
    "note(memchr($z, 7, $count * sizeof(unsigned)) != NULL);",
)
add(
    2,
    "text_function",
    'printf("%u %u\\n", $e, $f);',
    'printf("%.20s\\n", text + $i);',
    'printf("%.*s\\n", w, text);',
    *("text[$i] = 0;", "note(text[$i]);"),
    "puts(text + n - 9);",
    'note(snprintf(text, 9, "%u", $e));',
    'snprintf((char*)$z, 4 * $count, "%s", text);',
    "note(strlen(text + $i));",
    "note(strcmp(text, text + w) < 0);",
    "strncpy((char*)$z, text, n);",
    nests="spell spell readText",
)
add(0.3, "clock", "{\nstruct timespec time;\nclock_gettime(CLOCK_MONOTONIC, &time);\n}")
add(
    4,
    "opaque_call",
    *("note(inspect($z, n));", "disturb($z, $count);", "disturbRemembered();", "$x[$i] += inspect($y, w);"),
    "note(turned(*(struct Quad*)$z).at[2]);",
    "qsort($z, $count, sizeof(unsigned), compareElements);",
    "{\nvoid (*volatile function)(unsigned*, int) = disturb;\nfunction($z, n);\n}",
    "{\nvoid* (*volatile copy)(void*, const void*, size_t) = memcpy;\ncopy($x, $y, 4 * $count);\n}",
    'sscanf("12345", "%u", &$e);',
    '__asm__ volatile("" : : "r"($z) : "memory");\nnote(*(volatile unsigned*)$z);',
    "__atomic_fetch_add(&$e, 9, __ATOMIC_RELAXED);",
    is_opaque=True,
)
