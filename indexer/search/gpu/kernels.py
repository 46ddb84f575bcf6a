"""The Triton kernels of `triton_scan.py`, which decode 4-bit codes in registers.

`codes` is (rows, row_words) in int32, so a word holds eight indices of four bits. Each index stands for `planes`
dimensions. `table` is (planes, 4) in int32: the 16 values of each plane, as bytes below 128. `queries` is (queries,
planes, 2, row_words, 4) in int8, which is the order in which `_decode` gives the dimensions.
"""

import triton
import triton.language as tl

from sentsift.indexer.search.gpu import ranking

LANES = tl.constexpr(64)
"""The rows that a program scores at once: the height of the card's matrix instruction."""
CHUNK_WORDS = tl.constexpr(16)
"""A code is read this many words at a time. That is all of a default bank's code."""
BARRED = tl.constexpr(ranking.BARRED)
PAST_THE_END = tl.constexpr(ranking.BARRED - 1)
"""The score of the places that fill up the last block. It is lower than that of any row, even a barred one."""
_ADD_ZERO = tl.constexpr("{ .reg .b32 zero; mov.u32 zero, %laneid; shr.u32 zero, zero, 5; add.u32 $0, $1, zero; }")


@triton.jit(do_not_specialize=["row_count", "query_count", "group_rows"])  # type: ignore[untyped-decorator]
def group_maxima(
    codes: tl.tensor,
    table: tl.tensor,
    queries: tl.tensor,
    barred: tl.tensor,
    maxima: tl.tensor,
    row_count: tl.tensor,
    query_count: tl.tensor,
    group_rows: tl.tensor,
    row_words: tl.constexpr,
    planes: tl.constexpr,
    tile: tl.constexpr,
) -> None:
    """One block of rows against `tile` queries, on the 8-bit matrix units.

    The program goes down its block `LANES` rows at a time, and each lane is a group. A maximum thus stays in the
    register where the scores land, and no thread waits for another.
    """
    block = tl.program_id(0).to(tl.int64)
    query = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    first_row = block * group_rows * LANES
    rows_left = tl.minimum(row_count - first_row, group_rows * LANES).to(tl.int32)
    codes += first_row * row_words

    # A load leaves each thread with other rows and words than the matrix instruction takes from it. Moving them would
    # go through shared memory, so rows, words and the queries' dimensions are renumbered instead, which is free.
    loaded_lane = tl.arange(0, LANES)[:, None]
    lane = loaded_lane.reshape(2, 4, 8).permute(1, 0, 2).reshape(LANES, 1)

    best = tl.full((LANES, tile), PAST_THE_END, tl.int32)
    for offset in tl.range(0, group_rows * LANES, LANES):
        total = tl.zeros((LANES, tile), tl.int32)
        for start in tl.range(0, row_words, CHUNK_WORDS):
            row = offset + loaded_lane
            word = start + tl.arange(0, CHUNK_WORDS)[None, :]
            code = tl.load(codes + row * row_words + word, (row < rows_left) & (word < row_words))
            code = code.reshape(2, 4, 8, 4, 4).permute(1, 0, 2, 4, 3).reshape(LANES, CHUNK_WORDS)
            dimension = 4 * start + tl.arange(0, 4 * CHUNK_WORDS)[:, None]
            for part in tl.static_range(2 * planes):
                at = (query * 2 * planes + part) * 4 * row_words + dimension
                weights = tl.load(queries + at, (query < query_count) & (dimension < 4 * row_words), other=0)
                weights = weights.reshape(4, 4, 4, tile).permute(1, 0, 2, 3).reshape(4 * CHUNK_WORDS, tile)
                total = tl.dot(_as_bytes(_decode(code, table, part)), weights, total, out_dtype=tl.int32)
        exists = offset + lane < rows_left
        if barred is not None:
            total = tl.where(tl.load(barred + first_row + offset + lane, exists), BARRED, total)
        best = tl.where(exists, tl.maximum(best, total), best)

    groups = tl.num_programs(0).to(tl.int64) * LANES
    tl.store(maxima + query * groups + block * LANES + lane, best, query < query_count)


@triton.jit(do_not_specialize=["row_count", "chosen", "group_rows"])  # type: ignore[untyped-decorator]
def group_scores(
    codes: tl.tensor,
    table: tl.tensor,
    queries: tl.tensor,
    barred: tl.tensor,
    groups: tl.tensor,
    scores: tl.tensor,
    row_count: tl.tensor,
    chosen: tl.tensor,
    group_rows: tl.tensor,
    row_words: tl.constexpr,
    planes: tl.constexpr,
) -> None:
    """`LANES` scattered rows against one query. No two queries share rows, so the matrix units would not help."""
    query = tl.program_id(1).to(tl.int64)
    place = tl.program_id(0) * LANES + tl.arange(0, LANES)
    wanted = place < chosen * group_rows
    group = tl.load(groups + query * chosen + place // group_rows, wanted, other=0)
    row = group // LANES * LANES * group_rows + place % group_rows * LANES + group % LANES

    total = tl.zeros((LANES, CHUNK_WORDS), tl.int32)
    for start in tl.range(0, row_words, CHUNK_WORDS):
        word = start + tl.arange(0, CHUNK_WORDS)[None, :]
        code = tl.load(codes + row[:, None] * row_words + word, (row[:, None] < row_count) & (word < row_words))
        for part in tl.static_range(2 * planes):
            weights = tl.load(queries + (query * 2 * planes + part) * row_words + word, word < row_words, other=0)
            total = _add_byte_products(_decode(code, table, part), weights, total)

    score = tl.sum(total, axis=1)
    if barred is not None:
        score = tl.where(tl.load(barred + row, row < row_count), BARRED, score)
    score = tl.where(row < row_count, score, PAST_THE_END)
    tl.store(scores + query * chosen * group_rows + place, score, wanted)


@triton.jit  # type: ignore[untyped-decorator]
def _decode(code: tl.tensor, table: tl.tensor, part: tl.constexpr) -> tl.tensor:
    """Plane `part // 2` of the lower (`part` even) or upper 16 bits of each word, as four 8-bit values in a word.

    A look-up in memory would be the slowest step of the scan. `_pick_bytes` chooses among only eight values, so each
    half of the table has its own pick, which gives zero for the indices of the other half.
    """
    plane = table + 4 * (part // 2)
    indices = code >> 16 * (part % 2)
    lower = _pick_bytes(_own_copy(plane), _own_copy(plane + 1), indices)
    upper = _pick_bytes(_own_copy(plane + 2), _own_copy(plane + 3), indices ^ 0x8888)
    return lower + upper


@triton.jit  # type: ignore[untyped-decorator]
def _own_copy(address: tl.tensor) -> tl.tensor:
    """The word at an address, in a register of the thread's own.

    Told that all threads have the same word, the compiler keeps one for all, and copies it before each pick. Adding
    the thread's place in its warp over 32, which is zero, hides that.
    """
    return tl.inline_asm_elementwise(_ADD_ZERO, "=r,r", [tl.load(address)], dtype=tl.int32, is_pure=True, pack=1)


@triton.jit  # type: ignore[untyped-decorator]
def _pick_bytes(first: tl.tensor, second: tl.tensor, choices: tl.tensor) -> tl.tensor:
    """Four of the eight bytes of `first` and `second`, as the four lowest hexadecimal digits of `choices` say.

    A digit of 8 or more gives a byte's sign, which is zero for every value of the table.
    """
    return tl.inline_asm_elementwise(
        "prmt.b32 $0, $1, $2, $3;", "=r,r,r,r", [first, second, choices], dtype=tl.int32, is_pure=True, pack=1
    )


@triton.jit  # type: ignore[untyped-decorator]
def _add_byte_products(left: tl.tensor, right: tl.tensor, total: tl.tensor) -> tl.tensor:
    """`total` plus the inner product of the four signed bytes of `left` and those of `right`."""
    return tl.inline_asm_elementwise(
        "dp4a.s32.s32 $0, $1, $2, $3;", "=r,r,r,r", [left, right, total], dtype=tl.int32, is_pure=True, pack=1
    )


@triton.jit  # type: ignore[untyped-decorator]
def _as_bytes(words: tl.tensor) -> tl.tensor:
    """(rows, words) in int32 as (rows, 4 * words) in int8. The compiler leaves the bytes where they are."""
    even = tl.join(words.to(tl.int8), (words >> 16).to(tl.int8))
    odd = tl.join((words >> 8).to(tl.int8), (words >> 24).to(tl.int8))
    return tl.reshape(tl.join(even, odd), (words.shape[0], 4 * words.shape[1]))
