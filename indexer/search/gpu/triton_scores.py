"""Scoring codes in one GPU kernel, which decodes them in registers and multiplies on the 8-bit matrix units."""

import torch
import triton
import triton.language as tl
from torch import Tensor

TILE_ROWS = 128
"""The rows that one program of the kernel scores. On an H100, 64 and 256 are slower."""
FEW_QUERIES = 16
MANY_QUERIES = 64
"""A program scores its rows against one of these two numbers of queries."""


def scores(codes: Tensor, byte_table: Tensor, queries: Tensor) -> Tensor:
    """Every query against every row. It is a `torch_scan.Scorer`."""
    row_count, row_bytes = codes.shape
    query_count = len(queries)
    found = torch.empty((query_count, row_count), dtype=torch.int32, device=codes.device)
    # Plane p of a query holds the p-th of the four dimensions that each byte stands for.
    planes = queries.view(query_count, row_bytes, 4).transpose(1, 2).contiguous()
    packed_table = byte_table.view(torch.int32)
    tile_queries = FEW_QUERIES if query_count <= FEW_QUERIES else MANY_QUERIES
    grid = triton.cdiv(row_count, TILE_ROWS), triton.cdiv(query_count, tile_queries)
    with torch.cuda.device(codes.get_device()):
        _score_tile[grid](
            codes, packed_table, planes, found, row_count, query_count, row_bytes, TILE_ROWS, tile_queries
        )
    return found


@triton.jit(do_not_specialize=["query_count"])  # type: ignore[untyped-decorator]
def _score_tile(
    codes: tl.tensor,
    packed_table: tl.tensor,
    planes: tl.tensor,
    found: tl.tensor,
    row_count: tl.tensor,
    query_count: tl.tensor,
    row_bytes: tl.constexpr,
    tile_rows: tl.constexpr,
    tile_queries: tl.constexpr,
) -> None:
    """Score one tile of rows against one tile of queries, 64 bytes of the codes at a time."""
    row = tl.program_id(0).to(tl.int64) * tile_rows + tl.arange(0, tile_rows)[:, None]
    query = tl.program_id(1).to(tl.int64) * tile_queries + tl.arange(0, tile_queries)[None, :]
    total = tl.zeros((tile_rows, tile_queries), tl.int32)
    for start in tl.static_range(0, row_bytes, 64):
        code_byte = start + tl.arange(0, 64)[None, :]
        plane_byte = start + tl.arange(0, 64)[:, None]
        code = tl.load(codes + row * row_bytes + code_byte, (row < row_count) & (code_byte < row_bytes), other=0)
        four_dimensions = tl.load(packed_table + code.to(tl.int32))
        for plane in tl.static_range(4):
            address = planes + (query * 4 + plane) * row_bytes + plane_byte
            weights = tl.load(address, (query < query_count) & (plane_byte < row_bytes), other=0)
            total = tl.dot((four_dimensions >> 8 * plane).to(tl.int8), weights, total, out_dtype=tl.int32)
    tl.store(found + query * row_count + row, total, (row < row_count) & (query < query_count))
