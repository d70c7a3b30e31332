"""Writes the text of a bufferized dump, op by op, in one of three spellings."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np

SPELLINGS = ("braces", "keywords", "generic")
DYNAMIC = -(2**63)


def row_major(shape):
    return tuple(prod(shape[k + 1 :]) for k in range(len(shape)))


def listed(items):
    return ", ".join(str(item) for item in items)


@dataclass(frozen=True)
class Memref:
    """A value in the text. `offset` is `None` where it depends on a loop; `data` is what it holds, where known."""

    name: str
    shape: tuple
    element: str
    strides: tuple | None = None
    offset: int | None = 0
    data: np.ndarray | None = None

    @property
    def type(self):
        layout = ""
        if self.strides is not None:
            offset = "" if self.offset == 0 else f", offset: {'?' if self.offset is None else self.offset}"
            layout = f", strided<[{listed(self.strides)}]{offset}>"
        return f"memref<{''.join(f'{size}x' for size in self.shape)}{self.element}{layout}>"

    @property
    def width(self):
        return int(self.element[1:]) // 8

    @property
    def bytes(self):
        return prod(self.shape) * self.width

    def holding(self, data):
        return replace(self, data=np.asarray(data).reshape(self.shape))


@dataclass
class Line:
    text: str
    rule: str | None = None  # The error that was planted here.


@dataclass
class Block:
    """A run of ops: the host's, or one core's."""

    module: "Module"
    number: int | None = None
    lines: list = field(default_factory=list)
    weights: list = field(default_factory=list)
    depth: int = 0
    rule: str | None = None  # An error of the core as a whole.

    def write(self, custom, generic):
        self.lines.append(Line("  " * self.depth + (generic if self.module.spelling == "generic" else custom)))

    def plant(self, rule):
        """Marks the last op as the one at which `rule` is to be reported."""
        self.lines[-1].rule = rule

    def alloc(self, shape):
        value = Memref(self.module.name("alloc"), tuple(shape), self.module.element)
        self.write(
            f"{value.name} = memref.alloc() : {value.type}",
            f'{value.name} = "memref.alloc"() <{{operandSegmentSizes = array<i32: 0, 0>}}> : () -> {value.type}',
        )
        return value

    def index(self, number):
        name = self.module.name("c")
        self.write(
            f"{name} = arith.constant {number} : index",
            f'{name} = "arith.constant"() <{{value = {number} : index}}> : () -> index',
        )
        return name

    def scaled(self, counter, factor, addend=0):
        """`counter * factor + addend`, by `affine.apply` or by `arith`."""
        if self.module.rng.random() < 0.5:
            name, formula = self.module.name(), f"affine_map<(d0) -> (d0 * {factor} + {addend})>"
            self.write(
                f"{name} = affine.apply {formula}({counter})",
                f'{name} = "affine.apply"({counter}) <{{map = {formula}}}> : (index) -> index',
            )
            return name
        for op, number in (("muli", factor), ("addi", addend)):
            constant, name = self.index(number), self.module.name()
            self.write(
                f"{name} = arith.{op} {counter}, {constant} : index",
                f'{name} = "arith.{op}"({counter}, {constant}) : (index, index) -> index',
            )
            counter = name
        return counter

    def subview(self, source, offsets, sizes, steps=(1, 1)):
        """`offsets` are numbers, or the names of index values."""
        strides = source.strides or row_major(source.shape)
        names = [offset for offset in offsets if isinstance(offset, str)]
        static = not names and source.offset is not None
        view = Memref(
            self.module.name("subview"),
            tuple(sizes),
            source.element,
            tuple(stride * step for stride, step in zip(strides, steps, strict=True)),
            source.offset + int(np.dot(offsets, strides)) if static else None,
        )
        numbers = listed(DYNAMIC if isinstance(offset, str) else offset for offset in offsets)
        self.write(
            f"{view.name} = memref.subview {source.name}[{listed(offsets)}] [{listed(sizes)}] [{listed(steps)}]"
            f" : {source.type} to {view.type}",
            f'{view.name} = "memref.subview"({listed([source.name, *names])}) <{{operandSegmentSizes ='
            f" array<i32: 1, {len(names)}, 0, 0>, static_offsets = array<i64: {numbers}>, static_sizes ="
            f" array<i64: {listed(sizes)}>, static_strides = array<i64: {listed(steps)}>}}>"
            f" : ({listed([source.type] + ['index'] * len(names))}) -> {view.type}",
        )
        return view

    def reshaped(self, source, shape):
        """A whole matrix in another shape, by way of a vector."""
        flat = Memref(self.module.name("collapse_shape"), (prod(shape),), source.element)
        view = Memref(self.module.name("expand_shape"), tuple(shape), source.element)
        self.write(
            f"{flat.name} = memref.collapse_shape {source.name} [[0, 1]] : {source.type} into {flat.type}",
            f'{flat.name} = "memref.collapse_shape"({source.name}) <{{reassociation = [[0, 1]]}}>'
            f" : ({source.type}) -> {flat.type}",
        )
        self.write(
            f"{view.name} = memref.expand_shape {flat.name} [[0, 1]] output_shape [{listed(shape)}]"
            f" : {flat.type} into {view.type}",
            f'{view.name} = "memref.expand_shape"({flat.name}) <{{reassociation = [[0, 1]], static_output_shape ='
            f" array<i64: {listed(shape)}>}}> : ({flat.type}) -> {view.type}",
        )
        return view

    def pim(self, op, *operands, **attributes):
        """Writes a `pim` op, and gives its result: its destination under a new name."""
        destination = operands[0] if op.startswith("memcp") else operands[-1]
        result = replace(destination, name=self.module.name(), data=None)
        defines, gives = ("", "()") if op == "send" else (f"{result.name} = ", result.type)
        names, types = [operand.name for operand in operands], [operand.type for operand in operands]
        pairs = listed(f"{k} = {v}" if isinstance(v, list) else f"{k} = {v} : i32" for k, v in attributes.items())
        tail = (f" {{{pairs}}}" if pairs else "") + f" : ({listed(types)}) -> {gives}"
        custom = f"{defines}pim.{op}({listed(names)}){tail}"
        if op == "concat":
            form = "{} into {}" if self.module.spelling == "keywords" else "args = ({}) output = {}"
            custom = f"{defines}pim.concat axis {attributes['axis']} {form.format(listed(names[:-1]), names[-1])}"
            custom += f" : ({listed(types[:-1])}) -> {gives}"
        self.write(custom, f'{defines}"pim.{op}"({listed(names)}){tail}')
        return result

    @contextmanager
    def loop(self, stop, *carried, step=1):
        """An `scf.for`. The block sets `yields` where it does not pass on `carried`; then `results` are there."""
        bounds = [self.index(0), stop if isinstance(stop, str) else self.index(stop), self.index(step)]
        name = self.module.name()
        loop = Loop(self.module.name("i"), [replace(v, name=self.module.name("carried"), data=None) for v in carried])
        types = [value.type for value in carried]
        defines = ["", f"{name} = ", f"{name}:{len(carried)} = "][min(len(carried), 2)]
        pairs = listed(f"{inner.name} = {outer.name}" for inner, outer in zip(loop.carried, carried, strict=True))
        self.write(
            f"{defines}scf.for {loop.counter} = {bounds[0]} to {bounds[1]} step {bounds[2]}"
            + (f" iter_args({pairs}) -> ({listed(types)}) {{" if carried else " {"),
            f'{defines}"scf.for"({listed(bounds + [value.name for value in carried])}) ({{',
        )
        if self.module.spelling == "generic":
            arguments = [f"{loop.counter}: index"] + [f"{value.name}: {value.type}" for value in loop.carried]
            self.write(None, f"^bb0({listed(arguments)}):")
        self.depth += 1
        yield loop
        names = listed(value.name for value in loop.yields or loop.carried)
        self.write(
            f"scf.yield {names} : {listed(types)}" if carried else "scf.yield",
            f'"scf.yield"({names}) : ({listed(types)}) -> ()',
        )
        self.depth -= 1
        self.write("}", f"}}) : ({listed(['index'] * 3 + types)}) -> ({listed(types)})")
        loop.results = [
            replace(value, name=f"{name}#{k}" if len(carried) > 1 else name, data=None)
            for k, value in enumerate(carried)
        ]


@dataclass
class Loop:
    counter: str
    carried: list
    yields: list | None = None
    results: list | None = None


class Module:
    """A module of one function, with its constants, its arguments and its cores."""

    def __init__(self, rng, spelling, element, core_numbers):
        self.rng, self.spelling, self.element = rng, spelling, element
        self.dtype = np.dtype(f"float{element[1:]}")
        self.globals, self.host = Block(self), Block(self)
        self.cores = [Block(self, number) for number in core_numbers]
        self.arguments, self.index_arguments, self.outputs = [], [], []
        self.names = 0

    def name(self, stem=None):
        self.names += 1
        return f"%{stem}_{self.names}" if stem else f"%{self.names}"

    def random(self, shape, scale=1.0):
        return (self.rng.standard_normal(shape) * scale).astype(self.dtype)

    def argument(self, shape):
        self.arguments.append(Memref(self.name("arg"), tuple(shape), self.element, data=self.random(shape)))
        return self.arguments[-1]

    def constant(self, shape, scale=1.0, mark=""):
        value = Memref(self.name(), tuple(shape), self.element, data=self.random(shape, scale))
        symbol = f"constant_{self.names}"
        if value.data.size > 20:
            dense = f'dense<"0x{value.data.tobytes().hex().upper()}">'
        else:
            rows = (f"[{listed(f'{number:.17e}' for number in row)}]" for row in value.data.tolist())
            dense = f"dense<[{listed(rows)}]>"
        self.globals.write(
            f'memref.global "private" constant @{symbol} : {value.type} = {dense}',
            f'"memref.global"() <{{constant, initial_value = {dense} : {value.type.replace("memref", "tensor")},'
            f' sym_name = "{symbol}", sym_visibility = "private", type = {value.type}}}> : () -> ()',
        )
        self.host.write(
            f"{value.name} = memref.get_global @{symbol} : {value.type}{mark}",
            f'{value.name} = "memref.get_global"() <{{name = @{symbol}}}>{mark} : () -> {value.type}',
        )
        return value

    def weight(self, core, shape):
        """A new weight of `core`: its index there, and its matrix."""
        core.weights.append(self.constant(shape, max(shape) ** -0.5, " {weightAlways}"))
        return len(core.weights) - 1, core.weights[-1].data

    def lines(self):
        whole = Block(self)

        def nest(block, depth):
            whole.lines.extend(Line("  " * depth + line.text, line.rule) for line in block.lines)

        arguments = [(value.name, value.type) for value in self.arguments]
        arguments += [(name, "index") for name in self.index_arguments]
        declared, takes = listed(f"{name}: {kind}" for name, kind in arguments), listed(kind for _, kind in arguments)
        returned, gives = listed(value.name for value in self.outputs), listed(value.type for value in self.outputs)
        whole.write("module {", '"builtin.module"() ({')
        nest(self.globals, 1)
        whole.write(
            f"  func.func @main_graph({declared}) -> ({gives}) {{",
            f'  "func.func"() <{{function_type = ({takes}) -> ({gives}), sym_name = "main_graph"}}> ({{',
        )
        if self.spelling == "generic":
            whole.write(None, f"  ^bb0({declared}):")
        nest(self.host, 2)
        for core in self.cores:
            names, types = listed(value.name for value in core.weights), listed(value.type for value in core.weights)
            braces = f"{{coreId = {core.number} : i32}}"
            number = f"coreId {core.number}" if self.spelling == "keywords" else braces
            whole.write(f"    pim.core({names}) {number} {{", f'    "pim.core"({names}) ({{')
            whole.plant(core.rule)
            nest(core, 3)
            whole.write("      pim.halt", '      "pim.halt"() : () -> ()')
            whole.write(f"    }} : {types} -> ()", f"    }}) {braces} : ({types}) -> ()")
        whole.write(f"    return {returned} : {gives}", f'    "func.return"({returned}) : ({gives}) -> ()')
        whole.write("  }", "  }) : () -> ()")
        whole.write("}", "}) : () -> ()")
        return whole.lines
