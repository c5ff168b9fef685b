"""From a seed to a nest: its loops, its directive, the function around it and the table of its calls."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from arrays import FORMS, fixed_shape, new_output
from calls import CALL_COUNT, Layout, draw_values
from combiners import scan_update
from expressions import value_for
from hazards import observed
from loops import draw_loop
from model import INT, Array, Counter, Draft, Lines, Scope, Target, Unfit, Value, Written, braced
from statements import LOCALS, effect
from updates import new_target, operator_for, update


@dataclass(frozen=True)
class Nest:
    seed: int
    lines: Lines
    loop: range  # The lines of the directive and its loop.
    legal: bool  # It has no hazard, and its slots are right.
    harmless_calls: frozenset[int]
    features: frozenset[str]


def accumulator(draft: Draft, scope: Scope) -> tuple[Target, Lines]:
    """A target that starts afresh in this iteration."""
    of, kind = draft.type(), draft.random.random()
    start = value_for(draft, scope, of) if draft.chance(0.3) else draft.pick(["0", "1"])
    if kind < 0.5:
        value = Value(draft.name("acc"), of)
    else:
        value = draft.outer_variable("acc", of, 0) if kind < 0.7 else new_output(draft, scope, of, range(scope.depth))
    operator = operator_for(draft, of)
    draft.may_fall_back |= operator in ("&&", "||")
    draft.features.add("accumulator")
    lines = [f"{of.name} " * (kind < 0.5) + f"{value.text} = {start};"]
    followers = []
    if operator in ("min", "max") and draft.chance(0.5):
        draft.features.add("accumulator_with_follower")
        is_local = draft.chance(0.6)
        followers.append(
            Value(draft.name("at"), INT) if is_local else new_output(draft, scope, INT, range(scope.depth))
        )
        lines.append("int " * is_local + f"{followers[0].text} = -1;")
    return Target(value, operator, frozenset(range(scope.depth)), tuple(followers), draft.chance(0.2)), lines


def finished_rows(written: Sequence[Written], depth: int) -> list[Written]:
    """Of what an inner loop wrote, the parts that belong to one iteration of the loops around it."""
    return [
        Written(one.view, tuple((loop if loop < depth else -1, at) for loop, at in one.subscripts))
        for one in written
        if {loop for loop, _ in one.subscripts} >= set(range(depth))
    ]


def inner_loops(draft: Draft, scope: Scope, depth: int, owed: Sequence[Target]) -> Lines:
    """A body that holds a loop or two, with statements before and after them."""
    lines = LOCALS.draw(draft, scope) if draft.chance(0.15) else []
    lines += effect(draft, scope) if draft.chance(0.1) else []
    own = []
    if draft.chance(0.35):
        target, start = accumulator(draft, scope)
        own.append(target)
        lines += start
    scans = [replace(new_target(draft, scope), scanned=True) for _ in range(draft.chance(0.15))]
    for target in scans:
        draft.features.add("scan_around_loop")
        lines += scan_update(draft, scope, target) if draft.chance(0.3) else [observed(draft, scope, target.value)]
    if scans and draft.chance(0.7):
        owed = [*owed, *scans]
    siblings = draft.chance(0.15)
    if siblings:
        draft.features.add("sibling_loops")
        draft.most_slots = min(draft.most_slots, scope.depth)
    for sibling in range(1 + siblings):
        known = len(draft.written)
        inner, counter = loop(draft, scope, scope.depth + 1 if sibling else depth, [] if sibling else [*owed, *own])
        lines += inner
        scope.values += [counter.variable] if counter.variable else []
        scope.finished += finished_rows(draft.written[known:], scope.depth)
        scope.values += [] if sibling else [target.value for target in own]
    for result in (value for target in own for value in (target.value, *target.followers)):
        if result.text.isidentifier():
            lines.append(observed(draft, scope, result))
    for target in scans:
        is_updated = target in owed and draft.chance(0.7)
        lines += [observed(draft, scope, target.value)] if is_updated else scan_update(draft, scope, target)
    return lines + (effect(draft, scope) if draft.chance(0.4 if own else 0.1) else [])


def loop(draft: Draft, outer: Scope, depth: int, owed: Sequence[Target]) -> tuple[Lines, Counter]:
    """`depth` loops in all. The innermost body updates each target in `owed`."""
    head, counter, last_statement = draw_loop(draft, outer)
    scope = outer.loop(counter)
    if scope.depth < depth:
        body = inner_loops(draft, scope, depth, owed)
    else:
        scope.targets += owed
        body = []
        for target in owed:
            body += (scan_update if target.scanned and draft.chance(0.6) else update)(draft, scope, target)
        for _ in range(draft.pick([0, 0, 1] if owed else [1, 1, 1, 2])):
            body += effect(draft, scope)
    return braced(head, body + [last_statement] * bool(last_statement)), counter


def chain_length(lines: Lines) -> int:
    """How many `for` loops in turn are the only loop in the one before."""
    length = 1
    while True:
        below = [line for line in lines if line.startswith(" " * 2 * length)]
        loops = [line for line in below if line.lstrip().startswith(("for (", "while (", "do {"))]
        outermost = [line for line in loops if not line.startswith(" " * (2 * length + 1))]
        if len(outermost) != 1 or loops[0] != outermost[0]:
            return length
        length += 1


def slots_for(draft: Draft, count: int) -> list[list[str]]:
    return [
        sorted({target.entry for target, around in draft.updates if depth < around and depth not in target.loops})
        for depth in range(count)
    ]


def spoil(draft: Draft, slots: list[list[str]]) -> None:
    draft.features.add("wrong_slots")
    filled = [slot for slot in slots if slot]
    kind = draft.random.random()
    if not filled or kind < 0.1:
        slots += [[], [], []]
        return
    slot = draft.pick(filled)
    entry = slot.pop(draft.random.randrange(len(slot)))
    if kind < 0.4:
        slot.append(draft.pick(["+", "*", "min", "max", "|", "&&", "scan(+)", "latest"]) + entry[entry.index(":") :])
    elif kind < 0.7:
        draft.pick(slots).append(entry)


def directive(draft: Draft, most_slots: int, wrong: bool) -> str:
    words = ["mdh"]
    if wrong or draft.chance(0.45) or not all(target.can_be_inferred for target, _ in draft.updates):
        slots = slots_for(draft, most_slots if draft.chance(0.8) else draft.random.randint(1, most_slots))
        if wrong:
            spoil(draft, slots)
        words.append("(" + ", ".join("; ".join(slot) or draft.pick(["", "++"]) for slot in slots) + ")")
    else:
        draft.features.add("bare_directive")
    text = " ".join(words + draft.clauses + [f"name(drawn{draft.seed})"] * draft.chance(0.1))
    return f'_Pragma("{text}")' if draft.chance(0.1) else f"#pragma {text}"


class Function:
    """The parameters of the function around the nest, and the arguments that it gets from the driver."""

    def __init__(self, draft: Draft) -> None:
        self.parameters = [*(f"{draft.size_type.name} {size.text}" for size in draft.sizes), "int p"]
        self.arguments = [f"values[{at}]" for at in range(len(self.parameters))]
        self.globals: Lines = []
        self.first_lines: Lines = []
        for number, array in enumerate(draft.arrays):
            self._add(number, array)

    def _add(self, number: int, array: Array) -> None:
        form, name, shape = FORMS[array.form], array.name, [f"[{extent}]" for extent in fixed_shape(array)]
        element = array.element.name if array.written or form.is_global else f"const {array.element.name}"
        restrict = "restrict " * array.restrict
        declaration = form.declaration.format(
            t=element, a=name, r=restrict, shape="".join(shape), row_shape="".join(shape[1:])
        )
        if form.is_global:
            self.globals.append(declaration + ";")
            return
        if "->" in form.access:
            self.first_lines.append(f"MATRIX({element}) {name}_is = {{{name}_data, {name}_ld}}, *{name} = &{name}_is;")
            declaration = f"{element} *{name}_data"
        for suffix, member in (("_height", "height"), ("_ld", "pitch")):
            if suffix in form.access + form.declaration or (suffix == "_ld" and "->" in form.access):
                self.parameters.append(f"{array.pitch_type.name} {name}{suffix}")
                self.arguments.append(f"places[{number}].{member}")
        self.parameters.append(declaration)
        self.arguments.append(f"arrays[{number}]")


def assemble(draft: Draft, marked_loop: Lines, layouts: Sequence[Layout], legal: bool) -> Nest:
    seed, function = draft.seed, Function(draft)
    before = function.first_lines + draft.declarations
    after = [f'keep{"Real" if one.type.real else "Integer"}("{one.text}", {one.text});' for one in draft.kept]
    lines = [f"/* Seed {seed} */", *function.globals, *draft.file_scope]
    first = len(lines) + 1 + len(before)
    lines += braced(f"static void nest{seed}({', '.join(function.parameters)})", before + marked_loop + after)
    lines += braced(
        f"static void run{seed}(const long *values, const struct Place *places, void *const *arrays)",
        [f"nest{seed}({', '.join(function.arguments)});"],
    )
    lines += braced(f"static const struct Call calls{seed}[] =", [layout.text() for layout in layouts], ";")
    harmless = frozenset(one.call for one in layouts if one.harmless and legal and not draft.may_fall_back)
    return Nest(seed, lines, range(first, first + len(marked_loop)), legal, harmless, frozenset(draft.features))


def attempt(seed: int, generator: random.Random) -> Nest:
    depth = generator.choice([1, 1, 2, 2, 2, 3])
    draft = Draft(seed, generator, draw_values(generator, depth))
    hazards, wrong_slots = int(draft.chance(0.45)), draft.chance(0.07)
    draft.hazards, draft.hazardous = hazards, hazards > 0
    lines, counter = loop(draft, Scope(), depth, [])
    marked = [directive(draft, min(depth, draft.most_slots, chain_length(lines)), wrong_slots), *lines]
    always_reads = "bound_from_memory" in draft.features
    layouts = [Layout(draft, call, runs=always_reads or counter.index.highest[call] >= 0) for call in range(CALL_COUNT)]
    return assemble(draft, marked, layouts, legal=draft.hazards == hazards and not wrong_slots)


def draw_nest(seed: int) -> Nest:
    generator = random.Random(seed)
    while True:
        try:
            return attempt(seed, generator)
        except Unfit:
            continue


def file_of(nests: Sequence[Nest]) -> tuple[str, list[int]]:
    """The text, and the number of each nest's first line."""
    lines, starts = ['#include "nest.h"', '#include "functions.h"'], []
    for nest in nests:
        starts.append(len(lines) + 2)
        lines += ["", *nest.lines]
    entries = [f"{{{nest.seed}, run{nest.seed}, calls{nest.seed}}}," for nest in nests]
    return "\n".join([*lines, "", *braced("const struct Nest nests[] =", entries, ";"), ""]), starts
