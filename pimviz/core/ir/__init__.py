"""MLIR text as ops, values, types and attributes. This package knows syntax, not meaning."""

from pimviz.core.ir.affine import AffineExpr, AffineMap, AffineSet
from pimviz.core.ir.attributes import (
    DYNAMIC,
    UNIT,
    Array,
    Float,
    Integer,
    Opaque,
    Symbol,
    attribute_key,
    attribute_text,
)
from pimviz.core.ir.dense import Dense
from pimviz.core.ir.dump import CORE_OPS, Dump
from pimviz.core.ir.model import Block, Op, Problem, Region, Section, Value
from pimviz.core.ir.reading import (
    as_dump,
    dump_files,
    parse_attribute,
    parse_ir,
    parse_type,
    read_ir,
    reading_alike,
    without_collection,
)
from pimviz.core.ir.types import (
    ComplexType,
    FunctionType,
    MemRefType,
    ScalarType,
    ShapedType,
    Strided,
    TensorType,
    Type,
    VectorType,
)
from pimviz.core.ir.upstream import CMPF_PREDICATES, CMPI_PREDICATES

__all__ = [
    "CMPF_PREDICATES", "CMPI_PREDICATES", "CORE_OPS", "DYNAMIC", "UNIT", "AffineExpr", "AffineMap",
    "AffineSet", "Array", "Block", "ComplexType", "Dense", "Dump", "Float", "FunctionType", "Integer", "MemRefType",
    "Op", "Opaque", "Problem", "Region", "ScalarType", "Section", "ShapedType", "Strided", "Symbol", "TensorType",
    "Type", "Value", "VectorType", "as_dump", "attribute_key", "attribute_text", "dump_files", "parse_attribute",
    "parse_ir", "parse_type", "read_ir", "reading_alike", "without_collection",
]  # fmt: skip
