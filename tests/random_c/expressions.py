"""Expressions without side effects. Floating-point ones give whole numbers, and integers mostly stay small."""

from arrays import SUBSCRIPTS, access, distinct_subscript, new_view, read, read_at, some_index
from model import BOOL, COMPLEX, DOUBLE, FLOAT, HALF, INT, INTEGERS, Draft, Index, Kinds, Scope, Type, Value, require

LEAVES: Kinds[Value] = Kinds()
LEAVES.add(12)(read)


@LEAVES.add(7)
def known_value(draft: Draft, scope: Scope) -> Value:
    return draft.pick(scope.values[-3:])


@LEAVES.add(5)
def finished_element(draft: Draft, scope: Scope) -> Value:
    written = draft.pick([one for one in scope.finished if one.view.type.plain])
    return access(
        written.view, [at if depth >= 0 else SUBSCRIPTS.draw(draft, scope) for depth, at in written.subscripts]
    )


@LEAVES.add(2)
def counter_value(draft: Draft, scope: Scope) -> Value:
    index = some_index(draft, scope)
    return Value(f"(int){index.operand}" if max(index.highest) < 100 else f"(int)({index.operand} % 7)", INT)


@LEAVES.add(2)
def invariant_value(draft: Draft, scope: Scope) -> Value:
    return Value(draft.pick(["1", "2", "3", "(-2)", "p", "Blue"]), INT)


@LEAVES.add(1)
def guarded_read(draft: Draft, scope: Scope) -> Value:
    counter = draft.pick(scope.counters)
    index, size = counter.index, counter.size
    if size and draft.chance(0.5):
        guard = f"{index.operand} + 1 < {size.text}"
        at = Index(f"{index.operand} + 1", tuple(count - 1 for count in size.highest), index.signed)
    else:
        guard, at = f"{index.operand} >= 2", index.mapped(f"{index.operand} - 2", lambda highest: highest - 2)
    value = read_at(draft, [at] if draft.chance(0.6) else draft.random.sample([at, some_index(draft, scope)], 2))
    return Value(f"({guard} ? {value.text} : 0)", value.type)


@LEAVES.add(1)
def constant_table(draft: Draft, scope: Scope) -> Value:
    at = some_index(draft, scope).operand if draft.chance(0.5) else integer(draft, scope, 0)
    return Value(f"weights[{at} & 7]", INT) if draft.chance(0.6) else Value(f"taps[p & 1][{at} & 3]", FLOAT)


def own_input(draft: Draft, scope: Scope, of: Type) -> str:
    """An element of an array that nothing else reads."""
    counters = draft.random.sample(scope.counters, min(draft.pick([1, 2]), scope.depth))
    at = [distinct_subscript(draft, counter) for counter in counters]
    return access(new_view(draft, "in", of, at), at).text


@LEAVES.add(0.7)
def half_element(draft: Draft, scope: Scope) -> Value:
    return Value(f"(float){own_input(draft, scope, HALF)}", FLOAT)


# Here `a` and `b` are operands of the result's kind, `c` is a condition, and `t` a type.
INTEGER_FORMS = [
    *["({a} + {b})", "({a} - {b})", "({a} * {b})"] * 5,
    *["({a} & {b})", "({a} | {b})", "({a} ^ {b})", "(~{a})", "(-{a})", "(!{a})", "({a} >> ({b} & 3))"],
    *["((unsigned){a} << ({b} & 7))", "({a} / 3)", "({a} % 5)", "({a} / (({b} & 3) + 1))", "({a} % (p + 1))"],
    *["({b} > 0 ? {a} / {b} : 1)", "({c} ? {a} : {b})", "({c} ? {a} : {b})", "({c})", "(({t}){a})", "(({t}){a})"],
    *["MIN({a}, {b})", "MAX({a}, {b})", "abs((short){a})", "labs((int){a})", "clampTo({a}, -2, 3)", "mix({a}, {b})"],
    *["__builtin_popcount({a})", "__builtin_clz({a} | 1)", "__builtin_ctzll({a} | 64)", "commonDivisor({a}, {b})"],
    *["firstWeightAbove({a})", "cellOf({a}, {b}).s[1]", "((void){a}, {b})"],
    *["({{ long once = {a}; once + (once & 1); }})"],
]
REAL_FORMS = [
    *["({a} + {b})", "({a} - {b})", "({a} * {b})", "({a} * {b})"] * 4,
    *["(-{a})", "({c} ? {a} : {b})", "({c} ? {a} : {b})", "fabs{f}({a})", "fmax{f}({a}, {b})", "fmin{f}({a}, {b})"],
    *["floor{f}({a} * 0.5{f})", "ceil{f}({a} / 4)", "trunc{f}({a} * 0.75{f})", "sqrt{f}({a} * {a})", "MAX({a}, {b})"],
    *["fma{f}({a}, {b}, 1)", "fmod{f}({a}, 3)", "copysign{f}({a}, {b} + 0.5{f})", "({t})rectify({a})"],
]


def integer(draft: Draft, scope: Scope, depth: int) -> str:
    if depth <= 0 or draft.chance(0.25):
        value = LEAVES.draw(draft, scope)
        return f"(int){value.text}" if value.type.real else value.text
    form = draft.pick(INTEGER_FORMS)
    parts = {name: integer(draft, scope, depth - 1) for name in "ab" if f"{{{name}}}" in form}
    return form.format(**parts, c="{c}" in form and condition(draft, scope), t=draft.pick(INTEGERS).name)


def real(draft: Draft, scope: Scope, of: Type, depth: int) -> str:
    if depth <= 0 or draft.chance(0.25):
        value = LEAVES.draw(draft, scope)
        if value.type == of or (value.type.real and draft.chance(0.5)):
            return value.text
        return f"({of.name}){value.text}" if value.type.real else f"({of.name})({value.text} % 8)"
    form = draft.pick(REAL_FORMS)
    parts = {name: real(draft, scope, of, depth - 1) for name in "ab" if f"{{{name}}}" in form}
    return form.format(**parts, c="{c}" in form and condition(draft, scope), t=of.name, f="f" * (of == FLOAT))


# Here `z` and `w` are complex, and `x` is real.
COMPLEX_FORMS = [
    *["({z} + {w})", "({z} - {w})", "({z} * {w})", "({z} * {w})"] * 2,
    *["(-{z})", "(~{z})", "({x} * {z})", "({z} + {x})", "({x} - {z})", "({c} ? {z} : {w})", "({z} ? {w} : 1.0fi)"],
    *["({z} * 1.0fi)", "(2 * {z} / (1 - 1.0fi))", "({x} + __imag__ {z} * 1.0fi)", "({z} == {w} ? 2.0fi : {x})"],
]


def complex_number(draft: Draft, scope: Scope, depth: int) -> str:
    if depth <= 0:
        return own_input(draft, scope, draft.pick(COMPLEX))
    form = draft.pick(COMPLEX_FORMS)
    parts = {name: complex_number(draft, scope, depth - draft.pick([1, 2])) for name in "zw" if f"{{{name}}}" in form}
    return form.format(
        **parts, x="{x}" in form and real(draft, scope, FLOAT, 0), c="{c}" in form and condition(draft, scope)
    )


def value_for(draft: Draft, scope: Scope, of: Type) -> str:
    """What may be assigned or added to a variable of this type."""
    depth = draft.pick([0, 1, 1, 1, 2])
    return f"EXACT({real(draft, scope, of, depth)})" if of.real else integer(draft, scope, depth)


def value_of(draft: Draft, scope: Scope, of: Type) -> str:
    """Has exactly this type."""
    return f"({of.name}){value_for(draft, scope, of)}"


def comparison(draft: Draft) -> str:
    return draft.pick(["<", "<=", ">", ">=", "==", "!="])


CONDITIONS: Kinds[str] = Kinds()


def condition(draft: Draft, scope: Scope) -> str:
    return CONDITIONS.draw(draft, scope)


@CONDITIONS.add(6)
def data_condition(draft: Draft, scope: Scope) -> str:
    value = LEAVES.draw(draft, scope)
    if value.type == BOOL or (value.type != DOUBLE and draft.chance(0.1)):
        return f"!{value.text}"
    return f"{value.text} {comparison(draft)} {draft.pick([1, 2, 3])}"


@CONDITIONS.add(3)
def counter_condition(draft: Draft, scope: Scope) -> str:
    index = some_index(draft, scope)
    others = [counter.index.as_signed for counter in scope.counters if counter.index != index]
    if draft.chance(0.25):
        return f"{index.operand} % {draft.pick([2, 3])} == 1"
    return f"{index.as_signed} {comparison(draft)} {draft.pick([*others, *others, '1', '3', 'p'])}"


@CONDITIONS.add(1)
def invariant_condition(draft: Draft, scope: Scope) -> str:
    return draft.pick(["p > 1", "p != 0", "n > m"])


@CONDITIONS.add(1.5)
def joined_condition(draft: Draft, scope: Scope) -> str:
    require(scope.nesting < 2)
    inner = scope.block()
    return f"({condition(draft, inner)} {draft.pick(['&&', '||'])} {condition(draft, inner)})"
