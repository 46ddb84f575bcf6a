"""Scoring codes with ordinary PyTorch operations, for the devices on which Triton does not run."""

import torch
from torch import Tensor

from sentsift.arrays import slices

DECODED_ROWS = 1 << 17
"""The rows that are held as floats at once."""
EXACT_IN_FLOAT32 = 1024
"""Up to this many dimensions, float32 holds a sum of products of 8-bit integers exactly."""


def scores(codes: Tensor, byte_table: Tensor, queries: Tensor) -> Tensor:
    """Every query against every row. It is a `torch_scan.Scorer`."""
    kind = torch.float32 if queries.shape[1] <= EXACT_IN_FLOAT32 else torch.float64
    queries = queries.to(kind)
    packed_table = byte_table.view(torch.int32).ravel()  # looking up one integer is far faster than a row of four
    found = torch.empty((len(queries), len(codes)), dtype=torch.int32, device=codes.device)
    for part in slices(len(codes), DECODED_ROWS):
        vectors = packed_table[codes[part].int()].view(torch.int8).to(kind)
        found[:, part] = queries @ vectors.T
    return found
