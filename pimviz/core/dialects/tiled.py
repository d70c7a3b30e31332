"""Other tiled chips: AMD's `aie`, `aiex`, `amdaie` and `air` dialects, and Cinnamon's `upmem`."""

from __future__ import annotations

from pimviz.core.dialects.rows import Kind, rows_of

_COORDINATES = {"column": "col", "row": "row"}
_BUFFER = {"address": "address", "alignment": "alignment"}
_DESCRIPTOR = {"offset": "offset", "length": "len", "dimensions": "dimensions"}
_AIE_SILENT = """aie.end aie.lock aie.use_lock aie.flow aie.packet_flow aie.switchbox aie.shim_mux aie.wire aie.connect
    aie.dma_start aie.next_bd aie.dma_bd_packet aie.shim_dma_allocation aiex.npu.sync aiex.npu.dma_wait
    aiex.dma_start_task aiex.dma_await_task aiex.dma_free_task amdaie.end"""
_AIR_SILENT = "air.channel air.wait_all air.herd_terminator air.segment_terminator air.launch_terminator"
_UPMEM_SILENT = """upmem.alloc_dpus upmem.free_dpus upmem.base_dpu_mem_offset upmem.dpu_heap_base_addr upmem.terminator
    upmem.return"""
_MRAM = "its MRAM address is a plain integer, with no buffer to hold it against"

ROWS = [
    *rows_of(Kind.MODULE, "aie.device amdaie.workgroup amdaie.controlcode upmem.module"),
    *rows_of(Kind.SILENT, f"{_AIE_SILENT} {_AIR_SILENT} {_UPMEM_SILENT}"),
    # A tile is a value. Its buffers, its program and its DMA engine each take it as an operand.
    *rows_of(Kind.TILE, "aie.tile", "", attributes=_COORDINATES),
    *rows_of(Kind.TILE, "amdaie.tile", "column row"),
    *rows_of(Kind.ALLOCATE, "aie.buffer", "core", attributes=_BUFFER, lasting=True),
    *rows_of(Kind.ALLOCATE, "aie.external_buffer", "", lasting=True),
    *rows_of(Kind.CORE, "aie.core amdaie.core", "core values..."),
    *rows_of(Kind.CORE, "aie.mem aie.memtile_dma aie.shim_dma", "core", like="aie.mem"),
    *rows_of(Kind.MODULE, "aie.dma aiex.dma_configure_task aiex.dma_configure_task_for"),
    *rows_of(Kind.FUNCTION, "aie.runtime_sequence aiex.runtime_sequence"),
    *rows_of(Kind.TRANSFER, "aie.dma_bd", "buffer", attributes=_DESCRIPTOR),
    *rows_of(Kind.TRANSFER, "aiex.npu.dma_memcpy_nd", "buffer"),
    # A launch and a segment repeat their body on the host. Each point of a herd is a core.
    *rows_of(Kind.GRID, "air.launch air.segment air.herd"),
    *rows_of(Kind.SCOPE, "air.execute"),
    *rows_of(Kind.YIELD, "air.execute_terminator"),
    *rows_of(Kind.TRANSFER, "air.dma_memcpy_nd", "dest source"),
    *rows_of(Kind.TRANSFER, "air.channel.put", "source"),
    *rows_of(Kind.TRANSFER, "air.channel.get", "dest"),
    # Each tasklet of each DPU is a core.
    *rows_of(Kind.GRID, "upmem.launch upmem.func"),
    *rows_of(Kind.INTEGER, "upmem.tasklet_id upmem.tasklet_dim", like="upmem.tasklet_id"),
    *rows_of(Kind.ALLOCATE, "upmem.pwram_alloc", "", space="wram"),
    *rows_of(Kind.TRANSFER, "upmem.memcpy", "buffer", caveat=_MRAM),
    *rows_of(Kind.TRANSFER, "upmem.scatter", "source", caveat="its map from DPUs to elements is not followed"),
    *rows_of(Kind.TRANSFER, "upmem.gather", "dest", caveat="its map from DPUs to elements is not followed"),
]
