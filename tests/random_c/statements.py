"""Statements that a nest may hold. Each kind keeps the nest legal, and records the slots and clauses that it needs."""

from dataclasses import replace

from arrays import access, distinct_subscript, new_array, new_output, new_view, read_at, some_index, subscript_table
from expressions import complex_number, condition, integer, own_input, value_for, value_of
from hazards import HAZARDS
from model import (
    CELL,
    COMPLEX,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    MEMBERS,
    UNSIGNED,
    Counter,
    Draft,
    Index,
    Kinds,
    Lines,
    Scope,
    Target,
    Type,
    Value,
    View,
    braced,
    require,
)
from updates import extremum_test, new_target, spell, update

EFFECTS: Kinds[Lines] = Kinds()  # These leave something that is compared afterwards.
LOCALS: Kinds[Lines] = Kinds()  # These compute values for later statements.


def effect(draft: Draft, scope: Scope) -> Lines:
    lines = [] if draft.chance(0.7) else LOCALS.draw(draft, scope)
    lines += EFFECTS.draw(draft, scope)
    if draft.hazards and draft.chance(0.6):
        draft.hazards -= 1
        lines += HAZARDS.draw(draft, scope)
    return lines


def own_element(draft: Draft, scope: Scope) -> Value:
    return new_output(draft, scope, draft.type(), range(scope.depth))


@EFFECTS.add(12)
def store(draft: Draft, scope: Scope) -> Lines:
    element = own_element(draft, scope)
    if draft.chance(0.25):
        scope.values.append(element)
    line = f"{element.text} = {value_for(draft, scope, element.type)};"
    scope.values.append(element)
    scope.variables.append(element)
    return [line]


@EFFECTS.add(2)
def update_in_place(draft: Draft, scope: Scope) -> Lines:
    element = own_element(draft, scope)
    return spell(draft, scope, draft.pick(["+", "+", "max", "*"]), element)


@EFFECTS.add(11)
def reduction(draft: Draft, scope: Scope) -> Lines:
    if scope.targets and draft.chance(0.4):
        return update(draft, scope, draft.pick(scope.targets))
    target = new_target(draft, scope)
    lines = update(draft, scope, target)
    scope.targets.append(target)
    return lines


@EFFECTS.add(7)
def contraction(draft: Draft, scope: Scope) -> Lines:
    """Sums of products get the most elaborate schedules, and would hardly arise by chance."""
    require(scope.depth >= 2 and scope.nesting == 0)
    of, loops = (
        draft.pick([FLOAT, FLOAT, DOUBLE, INT, UNSIGNED, LONG]),
        draft.random.sample(range(scope.depth), scope.depth),
    )
    reduced, kept = loops[0], sorted(loops[1:])
    factors = []
    for others in (kept[:1], kept[1:]):
        at = [distinct_subscript(draft, scope.counters[depth]) for depth in (reduced, *others)]
        draft.random.shuffle(at)
        factors.append(access(new_view(draft, "in", of, at), at).text)
    target = Target(new_output(draft, scope, of, kept), "+", frozenset(kept))
    draft.updates.append((target, scope.depth))
    product = " * ".join(factors)
    return [f"{target.value.text} += {f'EXACT({product})' if of.real else product};"]


def special_target(draft: Draft, scope: Scope, of: Type, operator: str) -> str:
    """Records the update of a target that no other kind of statement can use."""
    loops = sorted(draft.random.sample(range(scope.depth), draft.random.randrange(scope.depth)))
    if loops or draft.chance(0.3):
        value = new_output(draft, scope, of, loops)
    else:
        value = draft.outer_variable("total", of, 1, kept=False)
        parts = [""] if of == HALF else ["__real__ ", "__imag__ "]
        draft.kept += [Value(part + value.text, DOUBLE) for part in parts]
    draft.updates.append((Target(value, operator, frozenset(loops)), scope.depth))
    return value.text


@EFFECTS.add(1.2)
def complex_store(draft: Draft, scope: Scope) -> Lines:
    value = complex_number(draft, scope, draft.pick([0, 1, 2]))
    z = new_output(draft, scope, draft.pick(COMPLEX), range(scope.depth)).text
    return [draft.pick([f"{z} = {value};", f"{z} *= {value};", f"{z} = ~{z} - {value};", f"__imag__ {z} = {value};"])]


@EFFECTS.add(1.5)
def complex_sum(draft: Draft, scope: Scope) -> Lines:
    term = f"EXACT({complex_number(draft, scope, draft.pick([0, 1, 1, 2]))})"
    z = special_target(draft, scope, draft.pick(COMPLEX), "+")
    return [draft.pick([f"{z} += {term};", f"{z} -= {term};", f"{z} = {term} + {z};", f"{z} = {z} + {term} - 1;"])]


@EFFECTS.add(0.8)
def half_store(draft: Draft, scope: Scope) -> Lines:
    value = value_for(draft, scope, draft.pick([FLOAT, DOUBLE]))
    return [f"{new_output(draft, scope, HALF, range(scope.depth)).text} {draft.pick(['=', '+='])} {value};"]


@EFFECTS.add(1)
def half_extremum(draft: Draft, scope: Scope) -> Lines:
    operator, term = draft.pick(["min", "max"]), own_input(draft, scope, HALF)
    x = special_target(draft, scope, HALF, operator)
    test = extremum_test(draft, operator, x, term)
    spellings = [f"if ({test}) {x} = {term};", f"{x} = {test} ? {term} : {x};", f"{x} = f{operator}f({x}, {term});"]
    return [draft.pick(spellings)]


@EFFECTS.add(3.5)
def followers(draft: Draft, scope: Scope) -> Lines:
    target = new_target(draft, scope, followed=True)
    lines = [line for _ in range(draft.pick([1, 1, 1, 2])) for line in update(draft, scope, target)]
    scope.targets.append(target)
    return lines


@EFFECTS.add(1.5)
def last_assignment(draft: Draft, scope: Scope) -> Lines:
    of = draft.type()
    value = "1" if draft.chance(0.4) else value_for(draft, scope, of)
    return [f"if ({condition(draft, scope)}) {draft.outer_variable('last', of, 0).text} = {value};"]


@EFFECTS.add(4)
def branch(draft: Draft, scope: Scope) -> Lines:
    require(scope.nesting < 2)
    lines = braced(f"if ({condition(draft, scope)})", effect(draft, scope.block()))
    return lines[:-1] + braced("} else", effect(draft, scope.block())) if draft.chance(0.35) else lines


@EFFECTS.add(1.5)
def skip_iteration(draft: Draft, scope: Scope) -> Lines:
    require(scope.may_continue and scope.nesting < 2)
    return [f"if ({condition(draft, scope)}) continue;", *EFFECTS.draw(draft, scope)]


@EFFECTS.add(1)
def switch(draft: Draft, scope: Scope) -> Lines:
    require(scope.nesting == 0)
    head, body = f"switch ({integer(draft, scope, 0)} & 3)", []
    for label in draft.random.sample(["case 0:", "case 1: case 2:", "case 3:", "default:"], 2):
        inner = replace(scope.block(), nesting=2)
        body += braced(label, EFFECTS.draw(draft, inner), " break;" if draft.chance(0.7) else "")
    return braced(head, body)


@EFFECTS.add(1)
def store_through_pointer(draft: Draft, scope: Scope) -> Lines:
    element, name = own_element(draft, scope), draft.name("to")
    return [f"{element.type.name} *{name} = &{element.text};", f"*{name} = {value_for(draft, scope, element.type)};"]


@EFFECTS.add(0.7)
def store_struct(draft: Draft, scope: Scope) -> Lines:
    at = [counter.index for counter in scope.counters]
    array, name, member = new_array(draft, "out", CELL, at), draft.name("cell"), draft.pick(list(MEMBERS))
    array.written = True
    source = access(View(new_array(draft, "in", CELL, at[-1:])), at[-1:]).text
    return [
        f"struct Cell {name} = {source if draft.chance(0.6) else f'cellOf({integer(draft, scope, 0)}, p)'};",
        f"{name}{member} = {value_for(draft, scope, MEMBERS[member])};",
        f"{access(View(array), at).text} = {name};",
    ]


@EFFECTS.add(1)
def permuted_store(draft: Draft, scope: Scope) -> Lines:
    require(not draft.hazardous)
    at, of = [counter.index for counter in scope.counters], draft.type()
    value = value_for(draft, scope, of)
    table = subscript_table(draft, "Permutation", at[0], at[0].highest)
    at[0] = Index(access(table, at[:1]).text, at[0].highest)
    array = new_array(draft, "out", of, at)
    array.written = draft.trusted = True
    draft.clauses += [] if "independent" in draft.clauses else ["independent"]
    return [f"{access(View(array), at).text} = {value};"]


@LOCALS.add(8)
def local(draft: Draft, scope: Scope) -> Lines:
    variable = Value(draft.name("v"), draft.type())
    line = f"{variable.type.name} {variable.text} = {value_for(draft, scope, variable.type)};"
    scope.values.append(variable)
    scope.variables.append(variable)
    return [line]


@LOCALS.add(5)
def temporary(draft: Draft, scope: Scope) -> Lines:
    of = draft.type()
    value = value_for(draft, scope, of)
    variable = draft.outer_variable("t", of, 1, kept=draft.chance(0.7))
    scope.values.append(variable)
    scope.variables.append(variable)
    return [f"{variable.text} = {value};"]


@LOCALS.add(4)
def reassignment(draft: Draft, scope: Scope) -> Lines:
    variable = draft.pick(scope.variables)
    guard = f"if ({condition(draft, scope)}) " if draft.chance(0.6) else ""
    return [f"{guard}{variable.text} = {value_for(draft, scope, variable.type)};"]


@LOCALS.add(2)
def search_loop(draft: Draft, scope: Scope) -> Lines:
    at = Index(draft.name("w"), draft.constant(5).highest)
    stop = f"if ({read_at(draft, [some_index(draft, scope).plus(at)]).text} > 2) break;"
    w = at.text
    loop = draft.pick(
        [
            braced(f"while ({w} < 5)", [stop, f"++{w};"]),
            braced("do", [stop], f" while (++{w} < p && {w} < 5);"),
            braced(f"for (;; ++{w})", [f"if ({w} == 5) break;", f"if ({w} == p) continue;", stop]),
        ]
    )
    scope.values.append(Value(w, INT))
    return [f"int {w} = 0;", *loop]


@LOCALS.add(1)
def digit_loop(draft: Draft, scope: Scope) -> Lines:
    rest, digits = draft.name("rest"), draft.name("digits")
    first = f"unsigned {rest} = {integer(draft, scope, 1)}, {digits} = 0;"
    scope.values.append(Value(digits, UNSIGNED))
    return [first, *braced(f"while ({rest} != 0)", [f"{digits} += {rest} % 10;", f"{rest} /= 10;"])]


def sum_over(draft: Draft, scope: Scope, head: str, index: Index, term: Value) -> Lines:
    total = Value(draft.name("sum"), term.type if term.type.real else LONG)
    inner = replace(scope.loop(Counter(index)), values=[term], finished=[])
    value = f"EXACT({term.text})" if term.type.real else term.text
    guard = f"if ({condition(draft, inner)}) " if draft.chance(0.3) else ""
    scope.values.append(total)
    return [f"{total.type.name} {total.text} = 0;", head, f"  {guard}{total.text} += {value};"]


@LOCALS.add(1.5)
def sparse_row(draft: Draft, scope: Scope) -> Lines:
    row = some_index(draft, scope)
    following = row.plus(draft.constant(1))
    starts = subscript_table(draft, "Ascending", following, draft.constant(4).highest)
    first, last, e = access(starts, [row]).text, access(starts, [following]).text, draft.name("e")
    at = Index(e, tuple(3 * (max(highest, 0) + 1) for highest in row.highest))
    return sum_over(draft, scope, f"for (int {e} = {first}; {e} < {last}; ++{e})", at, read_at(draft, [at]))


@LOCALS.add(1.5)
def window(draft: Draft, scope: Scope) -> Lines:
    d = draft.name("d")
    at = Index(f"{d} + 1", draft.constant(2).highest)
    term = read_at(draft, [some_index(draft, scope).plus(at)])
    return sum_over(draft, scope, f"for (int {d} = -1; {d} <= 1; ++{d})", at, term)


@LOCALS.add(2)
def local_array(draft: Draft, scope: Scope) -> Lines:
    of, name, copy = draft.type(), draft.name("few"), draft.name("copy")
    lines = draft.pick(
        [
            [f"{of.name} {name}[4] = {{1, {value_for(draft, scope, of)}}};"],
            [f"{of.name} {name}[4];", f"memset({name}, 0, sizeof {name});"],
            [f"{of.name} {copy}[4] = {{1, 0, 1, 1}}, {name}[4];", f"memcpy({name}, {copy}, sizeof {name});"],
        ]
    )
    lines.append(f"{name}[{integer(draft, scope, 0)} & 3] = {value_for(draft, scope, of)};")
    scope.values.append(Value(f"{name}[{some_index(draft, scope).operand} & 3]", of))
    return lines


@LOCALS.add(1)
def row_pointer(draft: Draft, scope: Scope) -> Lines:
    of, name = draft.type(), draft.name("row")
    row, column = scope.counters[0].index, scope.counters[-1].index
    view = View(new_array(draft, "in", of, [row, column], draft.pick(["flat", "variable_rows", "row_pointers"])))
    access(view, [row, column])
    line = f"const {of.name} *{name} = &{access(view, [row, draft.constant(0)]).text};"
    scope.values.append(Value(f"{name}[{column.text}]", of))
    return [line]


@LOCALS.add(1)
def walking_pointer(draft: Draft, scope: Scope) -> Lines:
    at, q = some_index(draft, scope), draft.name("q")
    array = new_array(draft, "in", draft.type(), [at.plus(draft.offset)], "vector")
    first = f"{array.name} + {at.operand}"
    head = f"for (const {array.element.name} *{q} = {first}; {q} {draft.pick(['<', '!='])} {first} + p; ++{q})"
    return sum_over(draft, scope, head, draft.constant(0), Value(f"(*{q})", array.element))


@LOCALS.add(1)
def pointer_parameters(draft: Draft, scope: Scope) -> Lines:
    low, high = draft.name("low"), draft.name("high")
    first = f"long {low} = {value_of(draft, scope, INT)}, {high} = {value_of(draft, scope, INT)};"
    scope.values += [Value(low, LONG), Value(high, LONG)]
    return [first, f"order(&{low}, &{high});"]


@LOCALS.add(1)
def bounded_gather(draft: Draft, scope: Scope) -> Lines:
    at, size = some_index(draft, scope), draft.pick(draft.sizes)
    table = subscript_table(draft, "Subscripts", at, tuple(count + 1 for count in size.highest))
    gathered = Index(access(table, [at]).text, size.highest)
    array = new_array(draft, "in", draft.type(), [gathered], "vector")
    draft.clauses.append(f"bounds({array.name}[0:{size.text} + 1])")
    name = draft.name("v")
    scope.values.append(Value(name, array.element))
    return [f"{array.element.name} {name} = {access(View(array), [gathered]).text};"]


@LOCALS.add(2)
def private_scratch(draft: Draft, scope: Scope) -> Lines:
    require(not draft.hazardous)
    of, s = draft.type(), draft.name("s")
    at = Index(s, draft.offset.highest)
    value = value_for(draft, scope.loop(Counter(at)), of)
    array = new_array(draft, "scratch", of, [at], draft.pick(["vector", "vector", "global_vector"]))
    array.written = draft.trusted = True
    draft.clauses.append(f"private({array.name}[0:p + 1])")
    scope.values.append(Value(f"{array.name}[{draft.pick(['0', 'p', 'p / 2'])}]", of))
    return [f"for (int {s} = 0; {s} <= p; ++{s})", f"  {array.name}[{s}] = {value};"]
