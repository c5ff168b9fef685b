"""Statements with users' operators on structs, scans and scatters. They are effects like those of statements.py."""

import math
from dataclasses import replace

from arrays import SUBSCRIPTS, access, gather, new_array, new_view
from expressions import condition, integer, own_input, value_for
from hazards import observed
from model import (
    CELL,
    INT,
    LONG,
    MAP,
    SIZE,
    Draft,
    Index,
    Lines,
    Scope,
    Target,
    Type,
    Value,
    View,
    Written,
    braced,
    require,
)
from statements import EFFECTS
from updates import call_operator, new_place, new_target, operator_for, some_loops, update

STRUCT_OPERATORS = {MAP: "then", CELL: "joinCells"}


def perhaps_conditional(draft: Draft, scope: Scope, lines: Lines) -> Lines:
    return braced(f"if ({condition(draft, scope)})", lines) if draft.chance(0.25) else lines


def with_running_values(draft: Draft, scope: Scope, value: Value, updating: Lines) -> Lines:
    """Reads a scan's target before its update, after it, or both."""
    before, after = draft.pick([(1, 0), (0, 1), (0, 1), (1, 1)])
    lines = [observed(draft, scope, value) for _ in range(before)] + perhaps_conditional(draft, scope, updating)
    return lines + [observed(draft, scope, value) for _ in range(after)]


def scan_update(draft: Draft, scope: Scope, target: Target) -> Lines:
    read = draft.pick([one for one in (target.value, *target.followers) if one.type.plain])
    return with_running_values(draft, scope, read, update(draft, scope, target))


@EFFECTS.add(6)
def scan(draft: Draft, scope: Scope) -> Lines:
    target = replace(new_target(draft, scope, followed=draft.chance(0.08)), scanned=True)
    lines = scan_update(draft, scope, target)
    if draft.chance(0.6):  # Later statements get the running value, or else they may update it.
        copy = Value(draft.name("running"), target.value.type)
        lines.append(f"const {copy.type.name} {copy.text} = {target.value.text};")
        scope.values.append(copy)
    else:
        scope.targets.append(target)
    return lines


@EFFECTS.add(2)
def compaction(draft: Draft, scope: Scope) -> Lines:
    require(not draft.hazardous)
    trips = zip(*(counter.index.highest for counter in scope.counters), strict=True)
    most = tuple(4 * math.prod(max(highest, 0) + 1 for highest in call) for call in trips)
    of, count = draft.type(), draft.outer_variable("count", draft.pick([INT, INT, LONG, SIZE]), 0)
    view = View(new_array(draft, "out", of, [Index(count.text, most)], draft.pick(["vector", "vector", "strided"])))
    body = []
    for _ in range(draft.pick([1, 1, 2])):
        at, step = draft.pick([(f"{count.text}++", []), (count.text, [f"++{count.text};"])])
        body += [f"{access(view, [Index(at, most, count.type.signed)]).text} = {value_for(draft, scope, of)};", *step]
    test, copy = condition(draft, scope), draft.name("copy")
    repeated = f"for (int {copy} = 0; {copy} < ({integer(draft, scope, 0)} & 1) + 1; ++{copy})"
    stop = [f"if ({copy} && {test}) break;"] * draft.chance(0.3)
    lines = braced(repeated, stop + body) if draft.chance(0.3) else braced(f"if ({test})", body)
    view.array.written = draft.trusted = True
    draft.clauses += [] if "independent" in draft.clauses else ["independent"]
    draft.updates.append((Target(count, "+", frozenset(), scanned=True), scope.depth))
    return lines


def scattered_subscripts(draft: Draft, scope: Scope, rank: int) -> list[Index]:
    subscripts = [SUBSCRIPTS.draw(draft, scope) for _ in range(rank)]
    if draft.chance(0.7):
        subscripts[draft.random.randrange(rank)] = gather(draft, scope)
    return subscripts


def new_bins(draft: Draft, of: Type, subscripts: list[Index]) -> View:
    view = new_view(draft, "bins", of, subscripts)
    view.array.written = True
    draft.written.append(Written(view, tuple((-1, at) for at in subscripts)))
    return view


@EFFECTS.add(6)
def scatter(draft: Draft, scope: Scope) -> Lines:
    of, subscripts = draft.type(), scattered_subscripts(draft, scope, draft.pick([1, 1, 2]))
    operator, bins = operator_for(draft, of), new_bins(draft, of, subscripts)
    draft.may_fall_back |= operator in ("&&", "||")
    target = Target(access(bins, subscripts), operator, frozenset())
    if operator in ("min", "max") and draft.chance(0.3):
        return update(draft, scope, replace(target, followers=(access(new_bins(draft, INT, subscripts), subscripts),)))
    if operator in ("+", "^", "max") and draft.chance(0.2):
        draft.features.add("scanned_bins")
        return scan_update(draft, scope, replace(target, scanned=True))
    other = replace(target, value=access(bins, scattered_subscripts(draft, scope, len(subscripts))))
    lines = [line for one in (target, other)[: draft.pick([1, 1, 2])] for line in update(draft, scope, one)]
    scope.targets.append(target)
    return lines


def struct_term(draft: Draft, scope: Scope, of: Type) -> str:
    if draft.chance(0.3):
        return own_input(draft, scope, of)
    first, second = integer(draft, scope, 0), integer(draft, scope, 1)
    return f"(struct Map){{{first} | 1, {second}}}" if of == MAP else f"cellOf({first}, {second})"


@EFFECTS.add(5)
def struct_operator(draft: Draft, scope: Scope) -> Lines:
    of, loops, is_scattered = draft.pick([MAP, MAP, CELL]), some_loops(draft, scope), draft.chance(0.25)
    if is_scattered:
        subscripts, loops = scattered_subscripts(draft, scope, 1), []
        value = access(new_bins(draft, of, subscripts), subscripts)
    else:
        value = new_place(draft, scope, of, loops, 1)
    target = Target(value, STRUCT_OPERATORS[of], frozenset(loops), scanned=not is_scattered and draft.chance(0.4))
    lines = [call_operator(draft, target.operator, value, lambda: struct_term(draft, scope, of))]
    if target.scanned:
        member, its_type = draft.pick([("", of), *of.members.items()])
        lines = with_running_values(draft, scope, Value(value.text + member, its_type), lines)
    draft.updates.append((target, scope.depth))
    return lines
