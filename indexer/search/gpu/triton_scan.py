"""`plain_scores` as one GPU kernel, which decodes in registers and multiplies on the 8-bit matrix units."""

import torch
import triton
import triton.language as tl
from torch import Tensor

ROWS = 128
"""In one program's tile. On an H100, 64 and 256 are slower."""


def fused_scores(codes: Tensor, table: Tensor, queries: Tensor) -> Tensor:
    count, row_bytes = len(queries), codes.shape[1]
    scores = torch.empty((count, len(codes)), dtype=torch.int32, device=codes.device)
    # A byte stands for four dimensions, which the kernel takes as four planes.
    planes = queries.view(count, row_bytes, 4).transpose(1, 2).contiguous()
    tile = 16 if count <= 16 else 64
    grid = triton.cdiv(len(codes), ROWS), triton.cdiv(count, tile)
    with torch.cuda.device(codes.get_device()):
        _score[grid](codes, table.view(torch.int32), planes, scores, len(codes), count, row_bytes, ROWS, tile)
    return scores


@triton.jit(do_not_specialize=["count"])  # type: ignore[untyped-decorator]
def _score(
    codes: tl.tensor,
    table: tl.tensor,
    planes: tl.tensor,
    scores: tl.tensor,
    length: tl.tensor,
    count: tl.tensor,
    row_bytes: tl.constexpr,
    rows: tl.constexpr,
    tile: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64) * rows + tl.arange(0, rows)[:, None]
    query = tl.program_id(1).to(tl.int64) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((rows, tile), tl.int32)
    for start in tl.static_range(0, row_bytes, 64):
        across, down = start + tl.arange(0, 64)[None, :], start + tl.arange(0, 64)[:, None]
        code = tl.load(codes + row * row_bytes + across, (row < length) & (across < row_bytes), other=0)
        values = tl.load(table + code.to(tl.int32))
        for plane in tl.static_range(4):
            weights = tl.load(
                planes + (query * 4 + plane) * row_bytes + down, (query < count) & (down < row_bytes), other=0
            )
            total = tl.dot((values >> 8 * plane).to(tl.int8), weights, total, out_dtype=tl.int32)
    tl.store(scores + query * length + row, total, (row < length) & (query < count))
