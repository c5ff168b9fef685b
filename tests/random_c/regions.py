"""Draws a region from a seed, and puts regions into a file."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

import region_host  # noqa: F401  It fills its table.
from model import Lines
from region_calls import run
from region_model import SLACK, Buffer, Manner, Place, RegionDraft
from region_nests import WEIGH
from region_structures import REGION

MOST_ELEMENTS, BALLAST_BYTES = 6000, 1 << 20  # As in region.h.
ROOM = f"2 * n + {SLACK}"
SIDES = (3, 4, 5, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48, 65, 77, 130, 300, 700)


@dataclass(frozen=True)
class Sizes:
    h: int
    w: int
    steps: int


@dataclass(frozen=True)
class Region:
    seed: int
    inline_share: float
    manner: Manner
    has_ballast: bool
    array_count: int
    calls: tuple[Sizes, ...]
    definitions: Mapping[str, Lines]
    late_definitions: Mapping[str, Lines]
    statement_count: int
    features: Set[str]

    def without(self, omitted: Set[int]) -> "Region":
        return draw_region(self.seed, self.inline_share, omitted)

    def array_bytes(self, call: int) -> int:
        """All that a quiet region can reach. A clamped subscript may take its extent from the array's type."""
        text = "".join(line for lines in {**self.definitions, **self.late_definitions}.values() for line in lines)
        declared = text.count("[MostRoom]") * (2 * MOST_ELEMENTS + SLACK) if "clamp(" in text else 0
        return 4 * (self.array_count * (self.calls[call].h * self.calls[call].w + SLACK) + declared)


def draw_sizes(draft: RegionDraft, fewest: int, most: int) -> Sizes:
    h, w = draft.pick([(h, w) for h in SIDES for w in SIDES if fewest <= h * w <= most])
    return Sizes(h, w, draft.random.randint(2, 7))


class Memory:
    """The region's own arrays. Some belong to the function that holds it, and the others to that function's caller."""

    def __init__(self, draft: RegionDraft) -> None:
        self.outer: Lines = []
        self.outer_end: Lines = []
        self.inner: Lines = []
        self.inner_end: Lines = []
        self.parameters: list[str] = []
        self.arrays: list[Buffer] = []
        self.aliases: list[Buffer] = []
        for name in "abcd"[: draft.random.randint(3, 4)]:
            self._add(draft, name)

    def _add(self, draft: RegionDraft, name: str) -> None:
        storage = draft.pick(["heap", "heap", "global", "caller's", "local"])
        if storage == "global":
            name = draft.define(name)
            draft.definitions[name] = [f"static unsigned {name}[MostRoom];"]
        fill, show = f"fill({name}, {ROOM});", f'show("{name}", {name}, ({ROOM}) * sizeof *{name});'
        if storage == "local":
            self.inner += [f"unsigned {name}[{draft.pick([ROOM, 'MostRoom'])}];", fill]
            self.inner_end += [show]
        else:
            declarations = {
                "heap": f"unsigned* {name} = malloc(4 * ({ROOM}));",
                "caller's": f"unsigned {name}[{ROOM}];",
            }
            self.outer += [declarations.get(storage, ""), fill]
            self.outer_end += [show, f"free({name});" if storage == "heap" else ""]
            self.parameters += [] if storage == "global" else [name]
        if draft.chance(0.3):
            self.arrays.append(Buffer(name, is_roomy=True))
            return
        pointer = f"{name[0]}Now" if draft.chance(0.8) else f"{name[0]}Grid.data"
        holder, _, member = pointer.partition(".")
        self.inner += [
            f"struct {{ unsigned* data; }} {holder} = {{{name}}};" if member else f"unsigned* {holder} = {name};"
        ]
        self.arrays.append(Buffer(pointer, is_roomy=True, is_variable=True))
        self.aliases.append(Buffer(name, is_roomy=True))


def draw_statement(draft: RegionDraft, place: Place, has_ballast: bool) -> Lines:
    """What follows the directive."""

    def weigh() -> Lines:
        return run(draft, place, WEIGH, [], k="1U") if has_ballast else []

    if draft.chance(0.3):
        return ["{", *weigh(), *draft.block(place, 4, 10), *weigh(), "}"]
    inside = Place(place.arrays, place.aliases, place.scalars, ("t",), (*place.exits, "break;", "continue;"))
    body = [*weigh(), *draft.block(inside, 3, 7)]
    if draft.chance(0.2):
        return ["while (++t <= steps) {", *body, "}"]
    return [f"for ({draft.pick(['int t', 't'])} = 0; t < steps; ++t) {{", *body, "}"]


def draw_region(seed: int, inline_share: float, omitted: Set[int] = frozenset()) -> Region:
    """Leaves out the statements with these numbers, and changes nothing else."""
    draft = RegionDraft(seed, inline_share, omitted)
    # `cpu` runs a small nest at once, unless others wait.
    calls = (draw_sizes(draft, 0, MOST_ELEMENTS // 6), draw_sizes(draft, MOST_ELEMENTS // 2, MOST_ELEMENTS))
    memory = Memory(draft)
    has_ballast = draft.manner is Manner.VISIBLE and draft.chance(0.6)
    exits = ["return VALUE;", "goto left;"]
    remembered: Lines = []
    if draft.manner is Manner.WILD:
        exits += ["longjmp(escape, 1);", "escapeIf(1);"]
        remembered = [f"remember({draft.pick(memory.arrays).text}, n);"]
    place = Place(tuple(memory.arrays), tuple(memory.aliases), ("s", "s", "z", "total"), exits=tuple(exits))
    statement = draw_statement(draft, place, has_ballast)

    parameters = "".join(f", unsigned* {name}" for name in memory.parameters)
    draft.definitions[f"region_{seed}"] = [
        f"// {draft.manner.value}",
        f"static unsigned region_{seed}(int h, int w, int n, int steps{parameters}) {{",
        *memory.inner,
        *remembered,
        *("unsigned s = 1, z = 2;", "int t = 0;", REGION, *statement, "note(t);", "left:;"),
        *memory.inner_end,
        *("return s * 3 + z;", "}"),
    ]
    call = f"region_{seed}({', '.join(['h, w, n, steps', *memory.parameters])})"
    draft.definitions[f"case_{seed}"] = [
        *(f"static void case_{seed}(int h, int w, int steps) {{", "const int n = h * w;", *memory.outer),
        *("if (!setjmp(escape))", f"note({call});", *memory.outer_end, "}"),
    ]
    return Region(
        *(seed, inline_share, draft.manner, has_ballast, len(memory.arrays), calls),
        *(draft.definitions, draft.late_definitions, draft.statement_count, draft.features),
    )


def used_names(region: Region) -> set[str]:
    used, pending = set[str](), [f"case_{region.seed}"]
    while pending:
        name = pending.pop()
        if name in region.definitions and name not in used:
            used.add(name)
            pending += re.findall(
                r"\w+", "\n".join([*region.definitions[name], *region.late_definitions.get(name, [])])
            )
    return used


def indented(lines: Lines) -> Lines:
    result, depth, hangs = [], 0, False
    for line in filter(None, lines):
        depth -= line.startswith("}")
        result.append("  " * (depth + (hangs and line != "{")) + line)
        depth += line.endswith("{")
        hangs = not line.startswith(("#", "//")) and not line.endswith(("{", "}", ";"))
    return [*result, ""]


def file_of_regions(regions: Sequence[Region]) -> str:
    """To be linked with region_driver.c. Regions share the functions that have one name."""
    definitions: dict[str, Lines] = {}
    late: list[Lines] = []
    table = ["const struct Case cases[] = {"]
    for region in regions:
        used = used_names(region)
        definitions |= {name: lines for name, lines in region.definitions.items() if name in used}
        late += [lines for name, lines in region.late_definitions.items() if name in used]
        sizes = ", ".join(f"{{{call.h}, {call.w}, {call.steps}}}" for call in region.calls)
        table += [f"  {{{region.seed}, case_{region.seed}, {{{sizes}}}}},"]
    functions = [line for lines in [*definitions.values(), *late] for line in indented(lines)]
    return "\n".join(['#include "region.h"', "", *functions, *table, "  {0}};", ""])
