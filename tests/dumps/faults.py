"""Single faults. Each is planted on `core`, marks its line, and leaves the rest of the program correct."""

import numpy as np

from tests.dumps.recipes import copy, load, pick, receive, send, store

SMALL_CHIP = {
    "chip_config": {
        "core_cnt": 16,
        "core_config": {"local_memory_config": {"memory_size": 1 << 17}, "matrix_config": {"xbar_array_count": 400}},
    }
}
"""A chip that holds every correct dump, and neither of the two overflows."""


def _strided_source(core, other):
    x = load(core, (4, 6))
    view, data = pick(
        core, ((((1, 2), (3, 3), (1, 1)), x.data[1:, 2:5]), (((2, 1), (1, 3), (1, 2)), x.data[2:3, 1::2]))
    )
    result = core.pim("vtanh", core.subview(x, *view), core.alloc(data.shape))
    core.plant("non-contiguous-operand")
    store(core, result.holding(np.tanh(data)))


def _strided_destination(core, other):
    x, part = load(core, (3, 4)), load(core, (3, 2))
    data = x.data.copy()
    with core.loop(2) as loop:
        target = core.subview(x, (0, core.scaled(loop.counter, 1, 1)), (3, 2))
        if pick(core, (True, False)):
            copy(core, target, part)
        else:
            core.pim("concat", part, target, axis=0)
        core.plant("non-contiguous-operand")
    data[:, 1:3] = part.data
    data[:, 2:4] = part.data
    store(core, x.holding(data))


def _strided_send(core, other):
    x = load(core, (4, 4))
    send(core, core.subview(x, (0, 1), (4, 2)), other)
    core.plant("non-contiguous-operand")
    store(other, receive(other, other.alloc((4, 2)), core).holding(x.data[:, 1:3]))


def _strided_host(core, other):
    source, local = core.module.argument((3, 5)), core.alloc((3, 2))
    view = core.subview(source, (0, 2), (3, 2))
    x = core.pim("memcp_hd", local, view, deviceTargetOffset=0, hostSourceOffset=0, size=local.bytes)
    core.plant("non-contiguous-operand")
    store(core, x.holding(source.data[:, 2:4]))


def _one_row_too_many(core, other):
    x, result = load(core, (3, 4)), core.alloc((4, 4))
    with core.loop(4) as loop:
        core.pim("vrelu", *(core.subview(matrix, (loop.counter, 0), (1, 4)) for matrix in (x, result)))
        core.plant("out-of-bounds")
    store(core, result.holding(np.zeros((4, 4))))


def _copy_past_the_end(core, other):
    x, result = load(core, (2, 4)), core.alloc((2, 4))
    copy(core, result, x, *pick(core, ((x.width, 0), (0, x.width))))
    core.plant("out-of-bounds")


def _row_never_written(core, other):
    x, result, missed = load(core, (3, 4)), core.alloc((3, 4)), pick(core, (0, 1))
    with core.loop(2) as loop:
        row = core.scaled(loop.counter, 1, 1 - missed)
        copy(core, core.subview(result, (row, 0), (1, 4)), core.subview(x, (row, 0), (1, 4)))
    total = core.pim("vvadd", x, result, core.alloc((3, 4)))
    core.plant("uninitialised-read")
    store(core, total.holding(x.data))


def _fresh_in_each_iteration(core, other):
    """The buffer is written later in the loop, but the next iteration has a new one."""
    x = load(core, (1, 4))
    with core.loop(3):
        total = core.alloc((1, 4))
        core.pim("vvadd", x, total, total)
        core.plant("uninitialised-read")


def _shifted_in_place(core, other):
    x, first = load(core, (4, 3)), pick(core, (0, 1))
    source, target = (core.subview(x, (row, 0), (3, 3)) for row in (first, 1 - first))
    data = x.data.copy()
    if pick(core, (True, False)):
        copy(core, target, source)
        data[1 - first : 4 - first] = x.data[first : first + 3]
    else:
        core.pim("vtanh", source, target)
        data[1 - first : 4 - first] = np.tanh(x.data[first : first + 3])
    core.plant("overlapping-operands")
    store(core, x.holding(data))


def _host_source(core, other):
    x, host = load(core, (2, 3)), core.module.argument((2, 3))
    result = core.pim("vvsub", x, host, core.alloc((2, 3)))
    core.plant("host-operand")
    store(core, result.holding(x.data - host.data))


def _host_channel(core, other):
    x, output = load(core, (2, 3)), core.module.host.alloc((2, 3))
    send(core, x, other)
    receive(other, output, core)
    other.plant("host-operand")
    core.module.outputs.append(output.holding(x.data))


def _send_to_nobody(core, other):
    send(core, load(core, (1, 4)), other)
    core.plant("unmatched-channel")


def _receive_from_nobody(core, other):
    x = receive(core, core.alloc((1, 4)), other)
    core.plant("unmatched-channel")
    store(core, x.holding(np.zeros(4)))


def _unequal_sizes(core, other):
    send(core, load(core, (1, 4)), other)
    core.plant("channel-size-mismatch")
    columns = pick(core, (2, 6))
    store(other, receive(other, other.alloc((1, columns)), core).holding(np.zeros(columns)))


def _ring(core, other):
    """Every core of a ring sends first, or every core receives first."""
    ring, sends_first = pick(core, ([core, other], core.module.cores)), pick(core, (True, False))
    for k, member in enumerate(ring):
        x, incoming = load(member, (1, 4)), member.alloc((1, 4))
        for first, sends in ((True, sends_first), (False, not sends_first)):
            if sends:
                send(member, x, ring[(k + 1) % len(ring)])
            else:
                receive(member, incoming, ring[k - 1])
            if first:
                member.plant("deadlock")
        store(member, incoming.holding(np.zeros(4)))


def _row_from_an_argument(core, other):
    core.module.index_arguments.append(row := core.module.name("row"))
    result = core.pim("vrelu", core.subview(load(core, (3, 4)), (row, 0), (1, 4)), core.alloc((1, 4)))
    core.plant("unresolved-address")
    store(core, result.holding(np.zeros(4)))


def _bound_from_an_argument(core, other):
    core.module.index_arguments.append(rounds := core.module.name("rounds"))
    x = load(core, (1, 4))
    with core.loop(rounds):
        core.pim("vrelu", x, x)
        core.plant("unresolved-address")


def _two_large_buffers(core, other):
    """Either fits in the small chip's memory, but not both."""
    source = core.module.argument((1, 80_000 // core.module.dtype.itemsize))
    x = core.alloc(source.shape)
    core.pim("memcp_hd", x, source, deviceTargetOffset=0, hostSourceOffset=0, size=x.bytes)
    result = core.pim("vrelu", x, core.alloc(x.shape))
    core.plant("memory-overflow")
    store(core, result.holding(np.maximum(source.data, 0)))


def _wide_weight(core, other):
    x, (index, weight) = load(core, (1, 1)), core.module.weight(core, (1, 3300))
    result = core.pim("vmm", x, core.alloc((1, 3300)), weightIndex=index)
    core.rule = "crossbar-overflow"
    store(core, result.holding(x.data @ weight))


FAULTS = {
    "non-contiguous-operand": (_strided_source, _strided_destination, _strided_send, _strided_host),
    "out-of-bounds": (_one_row_too_many, _copy_past_the_end),
    "uninitialised-read": (_row_never_written, _fresh_in_each_iteration),
    "overlapping-operands": (_shifted_in_place,),
    "host-operand": (_host_source, _host_channel),
    "unmatched-channel": (_send_to_nobody, _receive_from_nobody),
    "channel-size-mismatch": (_unequal_sizes,),
    "deadlock": (_ring,),
    "unresolved-address": (_row_from_an_argument, _bound_from_an_argument),
    "memory-overflow": (_two_large_buffers,),
    "crossbar-overflow": (_wide_weight,),
}

MEANINGFUL = {"non-contiguous-operand", "overlapping-operands", "host-operand", "memory-overflow", "crossbar-overflow"}
"""The faults with which a dump still has outputs, as written."""
