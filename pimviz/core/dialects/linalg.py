"""The named ops of `linalg`, each with the way that it indexes its operands."""

from __future__ import annotations

from collections.abc import Iterator

from pimviz.core.dialects.rows import SAME_SHAPE, Kind, OpRow

_ELEMENTWISE = """copy map add sub mul div div_unsigned max min powf exp log abs ceil floor negf reciprocal round sqrt
    rsqrt square tanh erf select elementwise elemwise_unary elemwise_binary softmax"""
_CONTRACTIONS = {
    "dot": "k,k,",
    "matvec": "mk,k,m",
    "vecmat": "k,kn,n",
    "matmul quantized_matmul matmul_unsigned": "mk,kn,mn",
    "matmul_transpose_a": "km,kn,mn",
    "matmul_transpose_b": "mk,nk,mn",
    "mmt4d": "mkac,nkbc,mnab",
    "batch_matmul quantized_batch_matmul": "bmk,bkn,bmn",
    "batch_matmul_transpose_a": "bkm,bkn,bmn",
    "batch_matmul_transpose_b": "bmk,bnk,bmn",
    "batch_matvec": "bmk,bk,bm",
    "batch_vecmat": "bk,bkn,bn",
    "batch_mmt4d": "xmkac,xnkbc,xmnab",
    "batch_reduce_matmul": "bmk,bkn,mn",
    "conv_1d": "W,W,w",
    "conv_2d": "HW,HW,hw",
    "conv_3d": "DHW,DHW,dhw",
    "generic reduce contract": "",  # These say it in attributes.
}
_WINDOWED = """conv_1d_nwc_wcf conv_1d_ncw_fcw conv_2d_nhwc_hwcf conv_2d_nhwc_fhwc conv_2d_nchw_fchw conv_2d_nhwc_hwcf_q
    conv_2d_nhwc_fhwc_q conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q
    conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q conv_3d_ncdhw_fcdhw
    depthwise_conv_1d_nwc_wc depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nhwc_hwc
    depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_2d_nchw_chw
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwcm pooling_nwc_sum
    pooling_nwc_max pooling_nwc_min pooling_nwc_max_unsigned pooling_nwc_min_unsigned pooling_ncw_sum pooling_ncw_max
    pooling_nhwc_sum pooling_nhwc_max pooling_nhwc_min pooling_nhwc_max_unsigned pooling_nhwc_min_unsigned
    pooling_nchw_sum pooling_nchw_max pooling_ndhwc_sum pooling_ndhwc_max pooling_ndhwc_min"""
_CAPITALS = str.maketrans("dhw", "DHW")


def _windowed(name: str) -> str:
    """The name of a convolution spells the order of its image's and its filter's dimensions."""
    if name.startswith("pooling"):
        image = name.split("_")[1]
        kernel, result = image.replace("n", "").replace("c", ""), image
    else:
        image, kernel = name.partition("d_")[2].split("_")[:2]
        result = image + "m" * ("m" in kernel) if name.startswith("depthwise") else image.replace("c", "f")
    return f"{image.translate(_CAPITALS)},{kernel.translate(_CAPITALS)},{result}"


def _rows(names: str, role: str, indexing: str) -> Iterator[OpRow]:
    for name in names.split():
        name = f"linalg.{name}"
        yield OpRow(name, Kind.STRUCTURED, name, ("ins...", "dest"), roles={"dest": role}, indexing=indexing)


ROWS = [
    *_rows("fill fill_rng_2d transpose broadcast", "write", ""),
    *_rows(_ELEMENTWISE, "write", SAME_SHAPE),
    *[row for names, indexing in _CONTRACTIONS.items() for row in _rows(names, "update", indexing)],
    *[row for name in _WINDOWED.split() for row in _rows(name, "update", _windowed(name))],
]
