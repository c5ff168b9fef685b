"""Statements that hold others: control flow, memory with a lifetime, and functions."""

from dataclasses import replace

from model import Lines, require
from region_calls import define_all
from region_model import NEST_STATEMENTS, STRUCTURES, Buffer, Manner, Place, RegionDraft

REGION = "#pragma mdh region"
BYTES = "n * sizeof(unsigned)"


@NEST_STATEMENTS.add(1.5)
def swap(draft: RegionDraft, place: Place) -> Lines:
    pointers = [array.text for array in place.arrays if array.is_variable]
    require(len(pointers) >= 2)
    first, second = draft.random.sample(pointers, 2)
    if draft.chance(0.3):
        return [f"EXCHANGE(unsigned*, {first}, {second});"]
    return ["{", f"unsigned* old = {first};", f"{first} = {second};", f"{second} = old;", "}"]


@NEST_STATEMENTS.add(1.2)
def early_exit(draft: RegionDraft, place: Place) -> Lines:
    jump = draft.pick(place.exits)
    draft.features.add(f"exit by {jump.replace('(', ' ').replace(';', ' ').split()[0]}")
    jump = jump.replace("VALUE", draft.value(place))
    return [f"if ({draft.condition(place, draft.random.randint(3, 7))}) {jump}"]


@STRUCTURES.add(2)
def branch(draft: RegionDraft, place: Place) -> Lines:
    otherwise = ["} else {", *draft.block(place.deeper())] if draft.chance(0.4) else []
    return [f"if ({draft.condition(place, 2)}) {{", *draft.block(place.deeper()), *otherwise, "}"]


@STRUCTURES.add(2)
def inner_loop(draft: RegionDraft, place: Place) -> Lines:
    counter = draft.name("u")
    body = draft.block(place.deeper(counter=counter, exits=("break;", "continue;")))
    condition = f"{counter} < {draft.pick(['2', '3', f'(int)({draft.value(place)} % 4)'])}"
    if draft.chance(0.3):
        return ["{", f"int {counter} = 0;", "do {", *body, f"}} while (++{condition});", "}"]
    return [f"for (int {counter} = 0; {condition}; ++{counter}) {{", *body, "}"]


@STRUCTURES.add(0.5)
def backward_jump(draft: RegionDraft, place: Place) -> Lines:
    counter, label = draft.name("u"), draft.name("again")
    body = draft.block(place.deeper(counter=counter))
    return ["{", f"int {counter} = 0;", f"{label}:;", *body, f"if (++{counter} < 2) goto {label};", "}"]


@STRUCTURES.add(0.7)
def nested_region(draft: RegionDraft, place: Place) -> Lines:
    return [REGION, "{", *draft.block(place.deeper()), "}"]


@STRUCTURES.add(0.7)
def local_scalar(draft: RegionDraft, place: Place) -> Lines:
    scalar = draft.name("sum")
    body = draft.block(replace(place.deeper(), scalars=(scalar,)))
    return ["{", f"unsigned {scalar} = {draft.value(place)};", *body, draft.pick(["", f"note({scalar});"]), "}"]


def use_temporary(draft: RegionDraft, place: Place, name: str) -> Lines:
    require(draft.manner is not Manner.QUIET)
    first = [f"memset({name}, 3, {BYTES});"] if draft.chance(0.1) else define_all(draft, place, name)
    return [*first, *draft.block(place.deeper().with_array(Buffer(name)))]


@STRUCTURES.add(2.5)
def scoped_array(draft: RegionDraft, place: Place) -> Lines:
    name = draft.name("scratch")
    declaration = draft.pick(
        [
            *(f"unsigned {name}[n];", f"unsigned {name}[MostElements];", f"unsigned {name}[MostElements] = {{1, 2}};"),
            f"struct {{ int tag; unsigned data[MostElements]; }} {name}Box;\nunsigned* {name} = {name}Box.data;",
        ]
    )
    return ["{", *declaration.split("\n"), *use_temporary(draft, place, name), "}"]


@STRUCTURES.add(0.7)
def unusual_scope(draft: RegionDraft, place: Place) -> Lines:
    name = draft.name("scratch")
    scopes = [
        (f"for (unsigned {name}[n], once = 1; once; once = 0) {{", "}"),
        (f"note(({{\nunsigned {name}[n];", f"{name}[w];\n}}));"),
    ]
    if draft.manner is Manner.WILD:
        scopes += [
            (f"{{\nunsigned* {name} = __builtin_alloca({BYTES});", "}"),
            (f"{{\nunsigned* {name} __attribute__((cleanup(release))) = malloc({BYTES});", "}"),
        ]
    start, end = draft.pick(scopes)
    # A longjmp would skip the cleanup function, and compilers differ in where `break` leaves a statement expression.
    return [*start.split("\n"), *use_temporary(draft, replace(place, exits=()), name), *end.split("\n")]


@STRUCTURES.add(1.5)
def jump_past_declaration(draft: RegionDraft, place: Place) -> Lines:
    require(draft.manner is Manner.WILD)
    name, label = draft.name("scratch"), draft.name("past")
    declaration, uses = f"unsigned {name}[MostElements];", use_temporary(draft, place, name)
    if draft.chance(0.5):
        return [f"switch ({draft.value(place)} % 3) {{", declaration, "case 0: note(0);", "case 1:;", *uses, "}"]
    skipped = draft.block(place.deeper(), 0, 1)
    return ["{", f"if ({draft.condition(place, 2)}) goto {label};", declaration, *skipped, f"{label}:;", *uses, "}"]


@STRUCTURES.add(2.5)
def heap_array(draft: RegionDraft, place: Place) -> Lines:
    """malloc tends to hand out the block that was freed last."""
    name = draft.name("block")
    allocation = draft.pick([f"malloc({BYTES})", f"malloc({BYTES})", "calloc(n, sizeof(unsigned))"])
    lines = [f"unsigned* {name} = {allocation};", *use_temporary(draft, place, name)]
    inside = place.deeper().with_array(Buffer(name))
    if draft.chance(0.3):
        draft.features.add("realloc")
        lines += [f"{name} = realloc({name}, {draft.pick([1, 2, 99])} * {BYTES});", *draft.block(inside, 1, 2)]
    if draft.chance(0.3):
        draft.features.add("reuse of a block")
        lines += [f"free({name});", f"{name} = malloc({BYTES});"]
        lines += [f"for (int at = 0; at < n; ++at) {name}[at] = at;", *draft.block(inside, 1, 2)]
    return ["{", *lines, f"free({name});", "}"]


@STRUCTURES.add(1)
def seemingly_dead(draft: RegionDraft, place: Place) -> Lines:
    """After its last nest, the array is read under another name."""
    name, keeper = draft.name("scratch"), draft.name("keeper")
    uses = use_temporary(draft, place, name)
    start, end = draft.pick(
        [
            (f"unsigned {name}[n];", f"note(checksum({keeper}, {keeper} + n));"),
            (f"unsigned* {name} = malloc({BYTES});", f"note({keeper}[n / 2]);\nfree({name});"),
            (f"unsigned* {name} = malloc({BYTES});", f"if (n < 0) free({name});\nnote({keeper}[w]);\nfree({keeper});"),
        ]
    )
    return ["{", start, f"unsigned* {keeper} = {name};", *uses, *end.split("\n"), "}"]


@STRUCTURES.add(0.7)
def alias(draft: RegionDraft, place: Place) -> Lines:
    require(draft.manner is not Manner.QUIET)
    name = draft.name("alias")
    start = f"unsigned* {name} = {draft.number(place)} % 2 ? {draft.any_array(place)} : {draft.any_array(place)};"
    return ["{", start, *draft.block(replace(place.deeper(), aliases=(Buffer(name),) * 3)), "}"]


def define_callee(draft: RegionDraft, place: Place, is_roomy: bool) -> str:
    """A `Callee` of region.h."""
    name = draft.define("callee")
    head = f"static unsigned {name}(int h, int w, int n, unsigned* p, unsigned* q, unsigned* r, unsigned k)"
    arrays = tuple(Buffer(each, is_roomy, is_variable=True) for each in "pqr")
    exits = ("return VALUE;", *(jump for jump in place.exits if jump.startswith("longjmp")))
    inside = Place(arrays, scalars=("k", "k", "total"), exits=exits, depth=place.depth + 1)
    lines: Lines = []
    if draft.manner is not Manner.QUIET and draft.chance(0.25):
        draft.features.add("static locals")
        # What they hold must not depend on earlier calls, which may have been left out or have crashed.
        lines += ["static unsigned kept[MostElements], calls;", "calls = 1;", *define_all(draft, inside, "kept")]
        inside = replace(inside.with_array(Buffer("kept")), scalars=("k", "calls"))
    elif draft.chance(0.25):
        draft.features.add("recursion")
        lines += ["const unsigned levels = k % 3;"]
        if draft.manner is not Manner.QUIET:
            lines += [f"unsigned own[{draft.pick(['n', 'MostElements'])}];"]
            inside = replace(inside, arrays=tuple(map(Buffer, "pqr")))
            lines += define_all(draft, inside, "own")
            inside = inside.with_array(Buffer("own"))
        passed = ", ".join(array.text for array in draft.apart(inside, 3))
        lines += [f"if (levels) k += {name}(h, w, n, {passed}, levels - 1);"]
    body = draft.block(inside)
    lines += [REGION, "{", *body, "}"] if draft.chance(0.2) else body
    definition = [f"{head} {{", *lines, f"return {draft.value(inside)};", "}"]
    if draft.chance(0.3):
        draft.features.add("defined after its caller")
        draft.late_definitions[name], definition = definition, [f"{head};"]
    draft.definitions[name] = definition
    return name


@STRUCTURES.add(4)
def callee(draft: RegionDraft, place: Place) -> Lines:
    arrays = draft.apart(place, 3)
    name = define_callee(draft, place, all(array.is_roomy for array in arrays))
    pointers = ", ".join(array.text for array in arrays)
    arguments = f"(h, w, n, {pointers}, {draft.value(place)})"
    statements = [
        f"{name}{arguments};",
        f"note({name}{arguments});",
        f"{draft.pick(place.scalars)} = {name}{arguments};",
    ]
    if draft.manner is not Manner.QUIET:
        statements += [f"{arrays[0].text}[{draft.index(place)}] += {name}{arguments};"]
    if draft.manner is Manner.WILD:
        statements += [f"note(callBack({name}, h, w, {pointers}));", f"note((n ? {name} : NULL){arguments});"]
    return [draft.pick(statements)]


@STRUCTURES.add(0.5)
def caught_longjmp(draft: RegionDraft, place: Place) -> Lines:
    """The function with setjmp changes no variable of its own, so all stay determinate."""
    require(draft.manner is Manner.WILD)
    target, name = draft.define("target"), draft.define("catching")
    draft.definitions[target] = [f"static jmp_buf {target};"]
    thrower = define_callee(draft, replace(place, exits=(f"longjmp({target}, 1);",) * 4), is_roomy=False)
    draft.definitions[name] = [
        f"static void {name}(int h, int w, unsigned* p, unsigned* q, unsigned* r) {{",
        *(f"if (!setjmp({target}))", f"{thrower}(h, w, h * w, p, q, r, 6);", "note(p[w] + q[1]);", "}"),
    ]
    return [f"{name}(h, w, {', '.join(array.text for array in draft.apart(place, 3))});"]
