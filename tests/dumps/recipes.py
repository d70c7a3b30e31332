"""Correct pieces of a program. Each takes a whole local matrix, and gives another with what it holds."""

import numpy as np

UNARY = {"vrelu": lambda a: np.maximum(a, 0), "vtanh": np.tanh, "vsigm": lambda a: 0.5 + np.tanh(a / 2) / 2}
BINARY = {"vvadd": np.add, "vvsub": np.subtract, "vvmul": np.multiply, "vvmax": np.maximum}
LARGEST = 400  # elements, past which a matrix is not made to grow


def pick(core, choices):
    choices = list(choices)
    return choices[core.module.rng.integers(len(choices))]


def load(core, shape):
    """The last rows of a new argument or constant, by an offset in bytes or by a view."""
    skipped = pick(core, (0, 0, 1, 2))
    source = pick(core, (core.module.argument, core.module.constant))((shape[0] + skipped, shape[1]))
    data, offset = source.data[skipped:], skipped * shape[1] * source.width
    if pick(core, (True, False)):
        source, offset = core.subview(source, (skipped, 0), shape), 0
    local = core.alloc(shape)
    copied = core.pim("memcp_hd", local, source, deviceTargetOffset=0, hostSourceOffset=offset, size=local.bytes)
    return copied.holding(data)


def store(core, x):
    """Makes `x` an output, in one copy or in two."""
    output = core.module.host.alloc(x.shape)
    cut = pick(core, (0, x.data.size // 2)) * x.width
    for start, stop in ((cut, x.bytes), (0, cut)):
        if stop > start:
            core.pim("memcp_dh", output, x, deviceSourceOffset=start, hostTargetOffset=start, size=stop - start)
    core.module.outputs.append(output.holding(x.data))
    return x


def copy(core, target, source, target_offset=0, source_offset=0, size=None):
    return core.pim(
        "memcp", target, source, size=size or source.bytes, sourceOffset=source_offset, targetOffset=target_offset
    )


def send(core, x, target):
    core.pim("send", x, size=x.bytes, targetCoreId=target.number)


def receive(core, x, source):
    return core.pim("receive", x, size=x.bytes, sourceCoreId=source.number)


def hand_over(core, x, target):
    """`x` on the core `target`: whole, or a row at a time."""
    there, row = target.alloc(x.shape), (1, x.shape[1])
    if pick(core, (True, False)):
        send(core, x, target)
        return receive(target, there, core).holding(x.data)
    with core.loop(x.shape[0]) as loop:
        send(core, core.subview(x, (loop.counter, 0), row), target)
    with target.loop(x.shape[0], there) as loop:
        receive(target, target.subview(loop.carried[0], (loop.counter, 0), row), core)
    return loop.results[0].holding(x.data)


def unary(core, x):
    op = pick(core, UNARY)
    target = x if pick(core, (True, False)) else core.alloc(x.shape)
    return core.pim(op, x, target).holding(UNARY[op](x.data))


def binary(core, x):
    op, other = pick(core, BINARY), load(core, x.shape)
    target = pick(core, (x, other, None)) or core.alloc(x.shape)
    return core.pim(op, x, other, target).holding(BINARY[op](x.data, other.data))


def by_rows(core, x, columns, write_row):
    """A loop in which `write_row(row of x, row of the result)` fills a new matrix."""
    with core.loop(x.shape[0], core.alloc((x.shape[0], columns))) as loop:
        write_row(
            core.subview(x, (loop.counter, 0), (1, x.shape[1])),
            core.subview(loop.carried[0], (loop.counter, 0), (1, columns)),
        )
    return loop.results[0]


def times_weight(core, x):
    # 130 is more rows than a crossbar has, for the next product.
    columns, op = pick(core, (3, 4, 8, 130 if x.shape[0] < 3 else 5)), pick(core, ("vmm", "mvm"))
    columns = min(columns, 1200 // x.shape[1] + 1)
    index, weight = core.module.weight(core, (x.shape[1], columns) if op == "vmm" else (columns, x.shape[1]))

    def write_row(row, target):
        core.pim("vtanh", core.pim(op, row, core.alloc((1, columns)), weightIndex=index), target)

    return by_rows(core, x, columns, write_row).holding(np.tanh(x.data @ (weight if op == "vmm" else weight.T)))


def tall_weight(core, x):
    """Two products, of which the second needs more rows than a crossbar has."""
    if x.shape[1] > 8:
        return x
    (wide, first), (tall, second) = (core.module.weight(core, shape) for shape in ((x.shape[1], 140), (140, 4)))

    def write_row(row, target):
        core.pim("vmm", core.pim("vmm", row, core.alloc((1, 140)), weightIndex=wide), target, weightIndex=tall)

    return by_rows(core, x, 4, write_row).holding(x.data @ first @ second)


def statistics(core, x):
    """Each row's mean, and its dot product with itself."""

    def write_row(row, target):
        core.pim("vavg", row, core.subview(target, (0, 0), (1, 1)))
        core.pim("vvdmul", row, row, core.subview(target, (0, 1), (1, 1)))

    columns = np.stack([x.data.mean(axis=1), (x.data**2).sum(axis=1)], axis=1)
    result = by_rows(core, x, 2, write_row)
    return core.pim("vtanh", result, result).holding(np.tanh(columns))


def softmax(core, x):
    powers = np.exp(x.data - x.data.max(axis=1, keepdims=True))
    result = by_rows(core, x, x.shape[1], lambda row, target: core.pim("vsoftmax", row, target))
    return result.holding(powers / powers.sum(axis=1, keepdims=True))


def mirrored_tiles(core, x):
    """Two nested loops, which take the rows from the last to the first, a tile at a time."""
    rows, columns = x.shape
    tile, op = pick(core, (size for size in (1, 2, 4, 5, 65) if columns % size == 0)), pick(core, UNARY)
    result = core.alloc(x.shape)
    with core.loop(rows) as outer, core.loop(columns, step=tile) as inner:
        mirrored = core.scaled(outer.counter, -1, rows - 1)
        source = core.subview(x, (mirrored, inner.counter), (1, tile))
        core.pim(op, source, core.subview(result, (outer.counter, inner.counter), (1, tile)))
    return result.holding(UNARY[op](x.data[::-1]))


def ping_pong(core, x):
    """A loop whose two buffers change places in each iteration."""
    rounds, data = pick(core, (1, 2, 3)), x.data
    with core.loop(rounds, x, core.alloc(x.shape)) as loop:
        source, target = loop.carried
        loop.yields = [core.pim("vsigm", source, target), source]
    for _ in range(rounds):
        data = UNARY["vsigm"](data)
    return loop.results[0].holding(data)


def concat(core, x):
    if x.data.size > LARGEST:
        return x
    axis = pick(core, (0, 1))
    parts = [x] + [load(core, (extra, x.shape[1]) if axis == 0 else (x.shape[0], extra)) for extra in (1, 2)]
    parts = parts[: pick(core, (2, 3))]
    data = np.concatenate([part.data for part in parts], axis)
    return core.pim("concat", *parts, core.alloc(data.shape), axis=axis).holding(data)


def transpose(core, x):
    return core.pim("transpose", x, core.alloc(x.shape[::-1]), permutation=[1, 0]).holding(x.data.T)


def reshape(core, x):
    return core.reshaped(x, x.shape[::-1]).holding(x.data)


def roll(core, x):
    """Two local copies with offsets, which rotate the elements."""
    if x.data.size == 1:
        return x
    shift = pick(core, range(1, x.data.size))
    cut = shift * x.width
    result = copy(core, core.alloc(x.shape), x, cut, 0, x.bytes - cut)
    return copy(core, result, x, 0, x.bytes - cut, cut).holding(np.roll(x.data, shift))


RECIPES = (
    unary, binary, binary, times_weight, times_weight, tall_weight, statistics, softmax,
    mirrored_tiles, ping_pong, concat, transpose, reshape, roll, store,
)  # fmt: skip
