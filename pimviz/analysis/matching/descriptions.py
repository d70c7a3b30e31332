"""The chip's compute instructions, described as loop nests.

Nothing is commutative or reordered in a match, so an instruction has a form for each way in which compilers usually
write it. Lengths are scalar arguments, so a nest of any size matches. In the templates, `T` is the element type.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

_ELEMENT = re.compile(r"i(?:8|16|32|64)|b?f16|f32|f64")
_INTEGER_SPELLINGS = {"addf": "addi", "subf": "subi", "mulf": "muli", "divf": "divsi", "maximumf": "maxsi"}
_INTEGER_SPELLINGS |= {"minimumf": "minsi", "0.0": "0"}
_ZERO, _ONE = "%zero = arith.constant 0.0 : T", "%one = arith.constant 1.0 : T"
_VECTOR = "memref<?xT>"

_ELEMENTWISE = {
    "vvadd": ["%r = arith.addf %0, %1 : T"],
    "vvsub": ["%r = arith.subf %0, %1 : T"],
    "vvmul": ["%r = arith.mulf %0, %1 : T"],
    "vvmax": ["%r = arith.maximumf %0, %1 : T"],
    "vvsll": ["%r = arith.shli %0, %1 : T"],
    "vvsra": ["%r = arith.shrsi %0, %1 : T"],
    "vrelu": ["%r = arith.maximumf %0, %zero : T"],
    "vrelu.zero_first": ["%r = arith.maximumf %zero, %0 : T"],
    "vrsu": ["%r = arith.minimumf %0, %bound : T"],
    "vrsl": ["%r = arith.maximumf %0, %bound : T"],
    "vtanh": ["%r = math.tanh %0 : T"],
    "vsigm": [
        "%minus = arith.negf %0 : T",
        "%power = math.exp %minus : T",
        "%sum = arith.addf %power, %one : T",
        "%r = arith.divf %one, %sum : T",
    ],
}


def _loop(variable: str, trips: str, body: Sequence[str], carries: bool = False) -> list[str]:
    head = f"affine.for {variable} = 0 to {trips}"
    return [f"%total = {head} iter_args(%old = %zero) -> (T) {{" if carries else head + " {", *_indented(body), "}"]


def _indented(lines: Sequence[str]) -> list[str]:
    return ["  " + line for line in lines]


def _function(name: str, arguments: dict[str, str], nest: list[str]) -> tuple[str, str]:
    """Only the arguments and constants that the nest uses are declared."""
    used = set(re.findall(r"%\w+", " ".join(nest)))
    listed = ", ".join(f"{argument}: {type_}" for argument, type_ in arguments.items() if argument in used)
    constants = [line for line in (_ZERO, _ONE) if line.split()[0] in used]
    return name, "\n".join([f"func.func @{name}({listed}) {{", *_indented([*constants, *nest, "return"]), "}\n"])


def _elementwise() -> Iterator[tuple[str, str]]:
    arguments = {"%a": _VECTOR, "%b": _VECTOR, "%c": _VECTOR, "%bound": "T", "%length": "index"}
    for name, steps in _ELEMENTWISE.items():
        sources = ["%a", "%b"] if "%1" in steps[0] else ["%a"]
        loads = [f"%{n} = affine.load {source}[%i] : {_VECTOR}" for n, source in enumerate(sources)]
        for suffix, target in [("", "%c"), (".in_place", "%a"), (".in_second", "%b")][: len(sources) + 1]:
            body = [*loads, *steps, f"affine.store %r, {target}[%i] : {_VECTOR}"]
            yield _function(name + suffix, arguments, _loop("%i", "%length", body))


def _sums(name: str, arguments: dict[str, str], product: list[str], cell: str) -> Iterator[tuple[str, list[str]]]:
    """The ways to add `%product` up over `%k` into `cell`, as the statements that do it."""
    place, add = f"{cell} : {arguments['%y']}", "%new = arith.addf %old, %product : T"
    in_memory = _loop("%k", "%rows", [f"%old = affine.load {place}", *product, add, f"affine.store %new, {place}"])
    yield name, in_memory
    yield f"{name}.zeroed", [f"affine.store %zero, {place}", *in_memory]
    carried = _loop("%k", "%rows", [*product, add, "affine.yield %new : T"], carries=True)
    yield f"{name}.carried", [*carried, f"affine.store %total, {place}"]


def _products(widened: bool) -> Iterator[tuple[str, str]]:
    """`y += x @ W`, and `y += W @ x`. A widened form multiplies `i8` inputs in the result's type."""
    narrow, stem = ("i8", "mvmul.widened") if widened else ("T", "mvmul")
    arguments = {"%x": f"memref<?x{narrow}>", "%w": f"memref<?x?x{narrow}>", "%y": _VECTOR}
    arguments |= {"%rows": "index", "%columns": "index"}

    def load(name: str, buffer: str, indices: str) -> list[str]:
        read = f"affine.load {buffer}[{indices}] : {arguments[buffer]}"
        return [f"{name}8 = {read}", f"{name} = arith.extsi {name}8 : i8 to T"] if widened else [f"{name} = {read}"]

    for name, indices, factors in ((stem, "%k, %j", "%in, %weight"), (f"{stem}.transposed", "%j, %k", "%weight, %in")):
        product = [*load("%in", "%x", "%k"), *load("%weight", "%w", indices), f"%product = arith.mulf {factors} : T"]
        forms = list(_sums(name, arguments, product, "%y[%j]"))
        for form, statements in forms:
            yield _function(form, arguments, _loop("%j", "%columns", statements))
        body = [line.strip() for line in forms[0][1][1:-1]]
        yield _function(f"{name}.by_rows", arguments, _loop("%k", "%rows", _loop("%j", "%columns", body)))


def _dot_products() -> Iterator[tuple[str, str]]:
    arguments = {"%a": _VECTOR, "%b": _VECTOR, "%y": "memref<T>", "%length": "index"}
    product = [f"%{n} = affine.load {source}[%k] : {_VECTOR}" for n, source in enumerate(("%a", "%b"))]
    in_memory, _, carried = _sums("vvdmul", arguments, [*product, "%product = arith.mulf %0, %1 : T"], "%y[]")
    for name, nest in (in_memory, (carried[0], carried[1][:-1])):
        yield _function(name, arguments, [line.replace("%rows", "%length") for line in nest])


def _copy() -> tuple[str, str]:
    body = [f"%0 = affine.load %a[%i] : {_VECTOR}", f"affine.store %0, %c[%i] : {_VECTOR}"]
    return _function("vmv", {"%a": _VECTOR, "%c": _VECTOR, "%length": "index"}, _loop("%i", "%length", body))


TEMPLATES = dict([*_products(False), *_products(True), *_dot_products(), *_elementwise(), _copy()])
"""The text of each form. A form's name is its instruction, and then words for its variation."""


def named(name: str) -> str | None:
    """The MLIR of a form such as "vvadd" or "vvadd.in_place:i8", if there is one. The default type is `f32`."""
    form, _, element = name.partition(":")
    text = TEMPLATES.get(form, "")
    needs_integers = any(op in text for op in ("extsi", "shli", "shrsi"))
    element = element or ("i32" if needs_integers else "f32")
    is_integer = element.startswith("i")
    if not text or not _ELEMENT.fullmatch(element) or ("math." in text if is_integer else needs_integers):
        return None
    for spelling in _INTEGER_SPELLINGS.items() if is_integer else ():
        text = text.replace(*spelling)
    return re.sub(r"T\b", element, text)
