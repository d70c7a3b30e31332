"""Tells a dump from a compiled network, and keeps the last run with either, for the next question about it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np

from pimviz.core.execution.data import Inputs, fingerprint, load
from pimviz.core.execution.network.network import Network
from pimviz.core.execution.network.verification import Verification
from pimviz.core.execution.outputs import Tracer
from pimviz.core.execution.script import Script
from pimviz.core.ir import Dump, as_dump, dump_files
from pimviz.core.ir.dump import cache_of
from pimviz.core.isa.detect import is_folder
from pimviz.core.memory import unroll
from pimviz.core.model import compiled_of
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath


def dump_of(source: Any) -> Dump:
    """A dump, the one at a path, or a workspace's last."""
    if not hasattr(type(source), "dumps"):
        return as_dump(source)
    if not source.dumps:
        raise PimvizError("holds neither a dump nor a network compiled by PIMCOMP-NN", source.path)
    return next(reversed(source.dumps.values()))


def network_in(source: Any, model: StrPath | None = None) -> Network | None:
    """`None` for a source that has a dump, or that PIMCOMP-NN did not write."""
    if isinstance(source, str | os.PathLike):
        has_dump = is_folder(Path(source)) and bool(dump_files(Path(source)))
    else:
        has_dump = bool(getattr(source, "dumps", None))
    if has_dump or (compiled := compiled_of(source, model)) is None:
        return None
    if "runnable" not in (kept := vars(compiled)):
        kept["runnable"] = Network(compiled)
    return kept["runnable"]


def verification_of(network: Network, inputs: Inputs, seed: int, skip_dropped: bool) -> Verification:
    arrays = network.graph.input_arrays(inputs, seed)
    key, kept = (fingerprint(*arrays), inputs is None, seed, skip_dropped), vars(network)
    if kept.get("last", (None,))[0] != key:
        kept.pop("last", None)  # It is large.
        kept["last"] = key, Verification(network, arrays, inputs, seed, skip_dropped)
    return kept["last"][1]


def tracer_of(source: Any, inputs: Inputs, seed: int = 0, flat: bool = True, stand_ins: bool = False) -> Tracer:
    dump = dump_of(source)
    kept = cache_of(dump)
    key, last = kept.get(Tracer, (None, None))
    # A dump is unrolled anew once an op has been registered.
    script = last.script if last is not None and last.script.unrolled is unroll(dump) else Script(dump)
    with np.errstate(all="ignore"):
        loaded = load(script.host, inputs, seed, hide_constants=stand_ins)
    if (wanted := (script, fingerprint(loaded.memory), loaded.assumptions, seed, flat)) != key:
        kept[Tracer] = wanted, Tracer(script, loaded, flat, inputs)
    return kept[Tracer][1]
