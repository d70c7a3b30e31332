"""Seeded loop nests with views, each as MLIR text and as a function that runs it on numpy arrays.

In numpy a view is the array of its elements' positions in their buffer, and every lane of a vector is checked alone.
"""

import itertools
import random
from typing import NamedTuple

import numpy as np

SIDE = 12
BUFFER = f"memref<{SIDE}x{SIDE}xf32>"
TYPES = {1: "memref<?xf32, strided<[?], offset: ?>>", 2: "memref<?x?xf32, strided<[?, ?], offset: ?>>"}
ARITHMETIC = {
    "arith.addi {}, {} : index": lambda a, b: a + b,
    "index.add {}, {}": lambda a, b: a + b,
    "arith.muli {}, {} : index": lambda a, b: a * b,
    "arith.subi {}, {} : index": lambda a, b: a - b,
    "arith.remsi {}, {} : index": lambda a, b: int(np.fmod(a, b)),
    "index.mins {}, {}": min,
    "index.floordivs {}, {}": lambda a, b: a // b,
    "affine.apply affine_map<()[s0, s1] -> ((s0 + s1) mod 3)>()[{}, {}]": lambda a, b: (a + b) % 3,
    "affine.min affine_map<()[s0, s1] -> (s0, 4 - s1)>()[{}, {}]": lambda a, b: min(a, 4 - b),
}


class Fault(Exception):
    pass


def require(holds):
    if not holds:
        raise Fault


def touch(positions):
    require(np.all((positions >= 0) & (positions < SIDE * SIDE)))


def element(view, index):
    require(all(0 <= at < size for at, size in zip(index, view.shape, strict=True)))
    touch(view[tuple(index)])


class Nest(NamedTuple):
    text: str
    run: object
    """Raises `Fault`, or gives how many lanes its vector ops touched."""


class Maker:
    """Each method writes an op, and adds what it does to `steps`. `beyond_mlir` adds ops that MLIR does not verify."""

    def __init__(self, seed, beyond_mlir):
        self.random, self.beyond_mlir = random.Random(seed), beyond_mlir
        self.lines, self.steps, self.names = [], [], (f"%v{n}" for n in itertools.count())
        self.counters, self.views = [], {"%da": 2, "%db": 2}

    def emit(self, text, step):
        """An op with one result, which `step` gives from the values so far."""
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        self.steps.append(lambda values: values.__setitem__(name, step(values)))
        return name

    def effect(self, text, step):
        self.lines.append(text)
        self.steps.append(step)

    def constant(self, *choices):
        return f"%c{self.random.choice(choices)}"

    def index(self):
        if not self.counters or self.random.random() < 0.3:
            return self.constant(0, 0, 1, 2)
        a, b = self.random.choice(self.counters), self.constant(1, 1, 2)
        if self.random.random() < 0.5:
            return a
        text, function = self.random.choice(list(ARITHMETIC.items()))
        return self.emit(text.format(a, b), lambda values: function(values[a], values[b]))

    def view(self, rank=2):
        return self.random.choice([name for name, each in self.views.items() if each == rank] or [None])

    def subview(self, source=None, sizes=None, row=False):
        source, starts = source or self.view(), [self.index(), self.index()]
        sizes, steps = sizes or [self.constant(3, 4, 5) for _ in starts], [self.constant(1, 1, 1, 2) for _ in starts]
        sizes = ["%c1", sizes[1]] if row else sizes

        def step(values):
            view = values[source]
            for axis, (start, size, stride) in enumerate(zip(starts, sizes, steps, strict=True)):
                taken = values[start] + values[stride] * np.arange(values[size])
                require(taken.min() >= 0 and taken.max() < view.shape[axis])
                view = view.take(taken, axis)
            return view[0] if row else view

        lists = [starts, ["1" if row else sizes[0], sizes[1]], steps]
        spelled = " ".join(f"[{', '.join(each)}]" for each in lists)
        name = self.emit(f"memref.subview {source}{spelled} : {TYPES[2]} to {TYPES[2 - row]}", step)
        self.views[name] = 2 - row
        return name

    def transpose(self):
        source = self.view()
        text = f"memref.transpose {source} (i, j) -> (j, i) : {TYPES[2]} to {TYPES[2]}"
        self.views[self.emit(text, lambda values: values[source].T)] = 2

    def access(self):
        view = self.random.choice(list(self.views))
        index = [self.index() for _ in range(self.views[view])]
        place = f"{view}[{', '.join(index)}] : {TYPES[len(index)]}"
        text = self.random.choice([f"{next(self.names)} = memref.load {place}", f"memref.store %zero, {place}"])
        self.effect(text, lambda values: element(values[view], [values[at] for at in index]))

    def size(self, usual):
        return f"%c{usual + (self.random.random() < 0.08)}"

    def whole(self, text, views, fits):
        def step(values):
            require(fits(*[values[name].shape for name in views]))
            for name in views:
                touch(values[name])

        self.effect(text, step)

    def copy(self):
        a, b = (self.subview(source, [self.size(2), self.size(3)]) for source in ("%da", "%db"))
        self.whole(f"memref.copy {a}, {b} : {TYPES[2]} to {TYPES[2]}", [a, b], lambda a, b: a == b)

    def linalg(self, name, views, fits):
        type_ = TYPES[self.views[views[0]]]
        self.whole(
            f"linalg.{name} ins({views[0]}, {views[1]} : {type_}, {type_}) outs({views[2]} : {type_})", views, fits
        )

    def matmul(self):
        shapes = [("%da", 2, 3), ("%da", 3, 4), ("%db", 2, 4)]
        views = [self.subview(source, [self.size(rows), self.size(columns)]) for source, rows, columns in shapes]
        self.linalg("matmul", views, lambda a, b, c: (a[1], a[0], b[1]) == (b[0], *c))

    def convolution(self):
        shapes = [("%da", 4), ("%da", 2), ("%db", 3)]
        views = [self.subview(source, ["%c1", self.size(size)], row=True) for source, size in shapes]
        self.linalg("conv_1d", views, lambda image, taps, out: out[0] + taps[0] - 1 <= image[0])

    def reinterpret(self):
        start, stride = self.index(), self.constant(12, 12, 16, 24, 40)
        lists = f"offset: [{start}], sizes: [%c5, %c5], strides: [{stride}, %c2]"
        name = self.emit(
            f"memref.reinterpret_cast %a to {lists} : {BUFFER} to {TYPES[2]}",
            lambda values: values[start] + values[stride] * np.arange(5)[:, None] + 2 * np.arange(5),
        )
        self.views[name] = 2

    def collapse(self):
        source = self.subview("%da", [self.constant(1, 1, 1, 2), self.constant(3, 12)])

        def step(values):
            require(len(set(np.diff(values[source].ravel()))) == 1)
            return values[source].ravel()

        self.views[self.emit(f"memref.collapse_shape {source} [[0, 1]] : {TYPES[2]} into {TYPES[1]}", step)] = 1

    def lanes(self, text, view, index, dims, shape, mask, promised):
        """`dims` are those of the memref that the vector's lie along, and `mask` limits each of the memref's."""

        def step(values):
            memref = values[view]
            for lane in np.ndindex(*shape):
                moves = [dict(zip(dims, lane, strict=True)).get(dim, 0) for dim in range(2)]
                at = [values[start] + move for start, move in zip(index, moves, strict=True)]
                masked = any(moves[dim] >= values[limit] for dim, limit in mask.items())
                padded = any(
                    not 0 <= at[dim] < memref.shape[dim] for dim, sure in zip(dims, promised, strict=True) if not sure
                )
                if not masked and not padded:
                    element(memref, at)
                    values["lanes"] += 1

        self.effect(text, step)

    def mask(self, sizes):
        """A mask for these dimensions of a memref, and the limit that it sets for each."""
        limits = {dim: self.random.choice([self.index(), "%c2", "%c3"]) for dim in sorted(sizes)}
        type_ = f"vector<{'x'.join(str(sizes[dim]) for dim in limits)}xi1>"
        return self.emit(f"vector.create_mask {', '.join(limits.values())} : {type_}", lambda _: None), limits, type_

    def transfer(self):
        view, index, dims = self.view(), [self.index(), self.index()], self.random.choice([[0], [1], [0, 1], [1, 0]])
        shape, promised = [self.random.randint(1, 4) for _ in dims], [self.random.random() < 0.4 for _ in dims]
        vector, way = f"vector<{'x'.join(map(str, shape))}xf32>", self.random.choice(["none", "operand", "region"])
        mask, limits, mask_type = self.mask(dict(zip(dims, shape, strict=True))) if way != "none" else ("", {}, "")
        order = f"affine_map<(d0, d1) -> ({', '.join(f'd{dim}' for dim in dims)})>"
        rest = f"{f', {mask}' * (way == 'operand')} {{in_bounds = {str(promised).lower()}, permutation_map = {order}}}"
        place = f"{view}[{', '.join(index)}]"
        if self.random.random() < 0.5:
            result, gives = f"{next(self.names)} = ", f" -> {vector}"
            text = f"vector.transfer_read {place}, %zero{rest} : {TYPES[2]}, {vector}"
        else:
            result, gives, value = "", "", self.emit(f"arith.constant dense<0.0> : {vector}", lambda _: None)
            text = f"vector.transfer_write {value}, {place}{rest} : {vector}, {TYPES[2]}"
        text = f"vector.mask {mask} {{ {text} }} : {mask_type}{gives}" if way == "region" else text
        self.lanes(result + text, view, index, dims, shape, limits, promised)

    def masked_store(self):
        index, (mask, limits, type_) = [self.index(), self.constant(0, 8, 9, 10)], self.mask({1: 4})
        value = self.emit("arith.constant dense<0.0> : vector<4xf32>", lambda _: None)
        text = f"vector.maskedstore %b[{', '.join(index)}], {mask}, {value} : {BUFFER}, {type_}, vector<4xf32>"
        self.lanes(text, "%b", index, [1], [4], limits, [True])

    def region(self, head, depth, counter=None, tail="}"):
        """Writes a body, and gives the function that runs it."""
        outer, self.steps = (self.steps, self.counters, self.views), []
        self.counters, self.views = [*self.counters, *([counter] if counter else [])], dict(self.views)
        self.lines.append(head)
        self.body(depth)
        self.lines.append(tail)
        steps, (self.steps, self.counters, self.views) = self.steps, outer
        return lambda values: [step(values) for step in steps]

    def loop(self, depth):
        counter, start, stop, stride = (
            next(self.names),
            self.constant(0, 0, 1),
            self.constant(2, 3, 4),
            self.constant(1, 1, 2),
        )
        if self.counters and self.random.random() < 0.3:
            stop = self.counters[-1]
        body = self.region(f"scf.for {counter} = {start} to {stop} step {stride} {{", depth, counter)

        def step(values):
            for values[counter] in range(values[start], values[stop], values[stride]):  # noqa: B020
                body(values)

        self.steps.append(step)

    def branch(self, depth):
        index, limit = self.index(), self.constant(1, 2)
        if self.random.random() < 0.5:
            holds = self.emit(f"index.cmp slt({index}, {limit})", lambda values: values[index] < values[limit])
            body = self.region(f"scf.if {holds} {{", depth)
            self.steps.append(lambda values: values[holds] and body(values))
        else:
            case = self.region(f"scf.index_switch {index}\ncase {limit[2:]} {{", depth, tail="scf.yield\n}")
            default = self.region("default {", depth)
            self.steps.append(lambda values: (case if values[index] == values[limit] else default)(values))

    def body(self, depth):
        makers = [self.subview, self.transpose, self.copy, self.matmul, self.convolution, *[self.access] * 3]
        if self.beyond_mlir:
            makers = [self.subview, self.transpose, self.access, self.reinterpret, self.collapse, self.masked_store]
            makers += [self.transfer] * 4
        for _ in range(self.random.randint(1, 3)):
            self.random.choice(makers)()
        if depth:
            (self.branch if self.counters and self.random.random() < 0.3 else self.loop)(depth - 1)


def nest(seed, beyond_mlir=False):
    """The function `@nest<seed>`, of two buffers."""
    maker, constants = Maker(seed, beyond_mlir), [*range(13), 16, 24, 40]
    maker.loop(maker.random.randint(0, 2))
    head = [
        f"func.func @nest{seed}(%a: {BUFFER}, %b: {BUFFER}) {{",
        *[f"%c{n} = arith.constant {n} : index" for n in constants],
        "%zero = arith.constant 0.0 : f32",
        *[f"%d{name} = memref.cast %{name} : {BUFFER} to {TYPES[2]}" for name in "ab"],
    ]

    def run():
        values = dict.fromkeys(["%a", "%b", "%da", "%db"], np.arange(SIDE * SIDE).reshape(SIDE, SIDE))
        values |= {f"%c{n}": n for n in constants} | {"lanes": 0}
        maker.steps[0](values)
        return values["lanes"]

    return Nest("\n".join([*head, *maker.lines, "return", "}\n"]), run)
