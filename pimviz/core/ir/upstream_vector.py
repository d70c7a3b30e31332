"""The custom syntax of `vector` transfers and masks and of `index` ops, read as in the generic form."""

from __future__ import annotations

from pimviz.core.ir.affine import AffineExpr, AffineMap
from pimviz.core.ir.attributes import Integer, Opaque
from pimviz.core.ir.form import Header
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.readers import reads, set_segments, take_integer, take_mixed
from pimviz.core.ir.tokens import render
from pimviz.core.ir.types import I1, INDEX, ShapedType, TensorType, Type, VectorType
from pimviz.core.ir.upstream import CMPI_PREDICATES
from pimviz.support.errors import quote


@reads("vector.transfer_read")
def _transfer_read(op: Header) -> None:
    source, indices = op.take_value(), op.take_values("[")
    op.take_token(",")
    set_segments(op, [source], indices, [op.take_value()], [op.take_value()] if op.accept(",") else [])
    op.end()
    shaped, vector = op.tail_types(2)
    op.form.operand_types, op.form.result_types = {source: shaped}, (vector,)
    _transfer_defaults(op, shaped, vector)


@reads("vector.transfer_write")
def _transfer_write(op: Header) -> None:
    value = op.take_value()
    op.take_token(",")
    target = op.take_value()
    set_segments(op, [value], [target], op.take_values("["), [op.take_value()] if op.accept(",") else [])
    op.end()
    vector, shaped = op.tail_types(2)
    op.form.operand_types = {value: vector, target: shaped}
    op.form.result_types = (shaped,) if isinstance(shaped, TensorType) else ()
    _transfer_defaults(op, shaped, vector)


def _transfer_defaults(op: Header, shaped: Type, vector: Type) -> None:
    """The printer leaves out a map that takes the last dimensions, and `in_bounds` that are all false."""
    if not (isinstance(shaped, ShapedType) and isinstance(vector, VectorType)) or shaped.shape is None:
        raise DamageError("expected a vector type, and a memref or tensor type with a rank")
    inner = shaped.element.shape if isinstance(shaped.element, VectorType) else ()
    dims, rank = len(shaped.shape), len(vector.shape or ()) - len(inner or ())
    if 0 <= rank <= dims:
        last = AffineMap(dims, 0, tuple(AffineExpr("dim", n) for n in range(dims - rank, dims)))
        op.form.attributes.setdefault("permutation_map", last)
    op.form.attributes.setdefault("in_bounds", (False,) * rank)


@reads("vector.constant_mask")
def _constant_mask(op: Header) -> None:
    if take_mixed(op, "mask_dim_sizes"):
        raise DamageError("expected a list of integers")
    op.end()
    op.form.result_types = tuple(op.tail_types(1))


@reads("index.constant")
def _index_constant(op: Header) -> None:
    op.form.attributes["value"] = Integer(take_integer(op), INDEX)
    op.end()
    op.form.result_types = (INDEX,)


@reads("index.bool.constant")
def _bool_constant(op: Header) -> None:
    op.form.attributes["value"] = op.accept("true")
    if not op.form.attributes["value"]:
        op.take_token("false")
    op.end()
    op.form.result_types = (I1,)


@reads("index.cmp")
def _index_compare(op: Header) -> None:
    predicate = render([op.take("a predicate")])
    if predicate not in CMPI_PREDICATES:
        raise DamageError(f"{quote(predicate)} is not a predicate")
    op.form.attributes["pred"] = Opaque(f"#index<cmp_predicate {predicate}>")
    op.form.operands = op.take_values("(")
    op.end()
    op.form.result_types = (I1,)
