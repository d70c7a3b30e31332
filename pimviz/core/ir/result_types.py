"""Result types that custom syntax does not write, but that follow from the types that it does."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from pimviz.core.ir.form import Header
from pimviz.core.ir.tokens import Group, is_group, render, split, tokenize, tree
from pimviz.core.ir.types import I1, I32, I64, INDEX, MemRefType, ShapedType, TensorType, Type, VectorType

Rule = Callable[[Header, list[Type]], Any]
"""From the op and the types after its colon, to the type of its result or a list of them."""

_GPU_TOKEN = Type("!gpu.async.token")


def element_of(type_: Type) -> Type | None:
    return type_.element if isinstance(type_, ShapedType) else None


def _with_element(type_: Type, element: Type) -> Type:
    if isinstance(type_, VectorType):
        return VectorType(type_.shape or (), element, type_.scalable)
    return TensorType(type_.shape, element, type_.encoding) if isinstance(type_, TensorType) else element


def boolean_like(type_: Type) -> Type:
    """`i1`, in the shape of the type."""
    return _with_element(type_, I1)


def _positions(op: Header) -> list[list[Any]]:
    return split(next((item for item in op.head if is_group(item, "[")), []))


def _vector(shape: Any, element: Type) -> Type:
    return VectorType(tuple(shape), element) if shape else element


def _vector_extract(op: Header, types: list[Any]) -> Any:
    return types[0] if len(types) == 2 else _vector(types[0].shape[len(_positions(op)) :], types[0].element)


def _outer_product(op: Header, types: list[Any]) -> Type:
    a, b = types
    if not isinstance(b, VectorType):
        return a
    return VectorType(a.shape + b.shape, a.element, a.scalable + tuple(n + 1 for n in b.scalable))


def _shuffle(op: Header, types: list[Any]) -> Type:
    return VectorType((len(_positions(op)), *types[0].shape[1:]), types[0].element)


def _llvm_type(op: Header, items: list[Any]) -> Type:
    """A type inside an LLVM aggregate, where `!llvm.` is left out."""
    text = render(items)
    return op.literals.type([f"!llvm.{text}" if re.match(r"ptr|struct|array|func|vec<", text) else text])


def _extract_value(op: Header, types: list[Type]) -> Type:
    type_ = types[0]
    for position in _positions(op):
        body = type_.text.partition("<")[2][:-1]
        if type_.text.startswith("!llvm.array"):
            type_ = _llvm_type(op, tree(tokenize(body.partition("x")[2])))
        else:
            fields = [item for item in tree(tokenize(body)) if type(item) is Group][-1]
            type_ = _llvm_type(op, split(fields)[int(position[0])])
    return type_


def _pointee(op: Header, pointer: Type) -> Type:
    scalar = element_of(pointer) or pointer
    return _with_element(pointer, _llvm_type(op, split(tree(tokenize(scalar.text.partition("<")[2][:-1])))[0]))


def _load(op: Header, types: list[Type]) -> Type:
    return types[-1] if len(types) > 1 or "ptr<" not in types[0].text else _pointee(op, types[0])


def _to_tensor(op: Header, types: list[Any]) -> Type:
    return TensorType(types[0].shape, types[0].element) if isinstance(types[-1], MemRefType) else types[-1]


def _outs(op: Header, types: list[Type]) -> list[Type]:
    return op.types_in(op.items[op.items.index("outs") + 1])


def _with_token(op: Header, types: list[Type]) -> list[Type]:
    """A `gpu` op that is marked `async` gives a token after its other results."""
    return [*types[: op.form.results - 1], _GPU_TOKEN] if "async" in op.items else types


def _execute(op: Header, types: list[Type]) -> list[Type]:
    values = op.types_in(op.items[op.items.index("->") :]) if "->" in op.items else []
    return [Type("!async.token"), *values]


def _awaited(op: Header, types: list[Type]) -> Type:
    return op.literals.type([types[0].text.removeprefix("!async.value<")[:-1]])


def _always(type_: Type) -> Rule:
    return lambda op, types: [type_] * op.form.results


def _boolean(op: Header, types: list[Type]) -> Type:
    return boolean_like(types[0])


def _first(op: Header, types: list[Type]) -> Type:
    return types[0]


_RULES: dict[str, Rule] = {
    """memref.dim memref.rank tensor.dim tensor.rank std.dim linalg.index vector.vscale
    gpu.thread_id gpu.block_id gpu.block_dim gpu.grid_dim gpu.global_id gpu.lane_id
    gpu.cluster_id gpu.cluster_dim gpu.cluster_block_id gpu.cluster_dim_blocks index.sizeof index.add
    index.sub index.mul index.divs index.divu index.ceildivs index.ceildivu index.floordivs index.rems index.remu
    index.maxs index.maxu index.mins index.minu index.shl index.shrs index.shru index.and index.or index.xor
    sparse_tensor.storage_specifier.get sparse_tensor.number_of_entries sparse_tensor.lvl
    flow.dispatch.workgroup_count_from_dag_root flow.dispatch.workgroup_count_from_slice""": _always(INDEX),
    "complex.eq complex.neq async.runtime.is_error": _always(I1),
    "torch.constant.int": _always(Type("!torch.int")),
    "torch.constant.float": _always(Type("!torch.float")),
    "torch.constant.bool": _always(Type("!torch.bool")),
    "torch.constant.none": _always(Type("!torch.none")),
    "torch.constant.str": _always(Type("!torch.str")),
    "torch.constant.number": _always(Type("!torch.number")),
    "torch.constant.device": _always(Type("!torch.Device")),
    "torch.linear_params.create": _always(Type("!torch.LinearParams")),
    "vm.const.i32 vm.const.i32.zero": _always(I32),
    "vm.const.i64 vm.const.i64.zero": _always(I64),
    "tensor.extract std.load krnl.load vector.extractelement llvm.extractelement memref.generic_atomic_rmw": (
        lambda op, types: element_of(types[0])
    ),
    "complex.re complex.im complex.abs complex.angle": lambda op, types: getattr(types[0], "element", None),
    "llvm.icmp llvm.fcmp math.isnan math.isinf math.isfinite math.isnormal": _boolean,
    """spirv.IEqual spirv.INotEqual spirv.SLessThan spirv.SLessThanEqual spirv.SGreaterThan spirv.SGreaterThanEqual
    spirv.ULessThan spirv.ULessThanEqual spirv.UGreaterThan spirv.UGreaterThanEqual spirv.FOrdEqual spirv.FOrdNotEqual
    spirv.FOrdLessThan spirv.FOrdLessThanEqual spirv.FOrdGreaterThan spirv.FOrdGreaterThanEqual""": _boolean,
    "tt.addptr math.fpowi": _first,
    "arith.mulsi_extended arith.mului_extended math.sincos": lambda op, types: [types[0]] * 2,
    "gpu.alloc gpu.dealloc gpu.memcpy gpu.memset gpu.wait gpu.launch gpu.launch_func": _with_token,
    "async.execute": _execute,
    "async.await async.runtime.load": _awaited,
    "vector.deinterleave": lambda op, types: [types[1]] * 2,
    "vector.to_elements": lambda op, types: [element_of(types[0])] * op.form.results,
    "gpu.shuffle": lambda op, types: [types[0], I1],
    "llvm.getelementptr": lambda op, types: op.literals.type([op.tail[op.tail.index("->") + 1]]),
    "linalg.transpose linalg.reduce linalg.map linalg.broadcast": _outs,
    "vector.extract": _vector_extract,
    "vector.outerproduct": _outer_product,
    "vector.shuffle llvm.shufflevector": _shuffle,
    "llvm.extractvalue": _extract_value,
    "llvm.load tt.load": _load,
    "bufferization.to_tensor memref.tensor_load": _to_tensor,
}
RULES = {name: rule for names, rule in _RULES.items() for name in names.split()}
