"""From one shard of text to its index file, and if the bank keeps them its file of vectors."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from sentsift.arrays import Floats, slices, unit
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.static.table import TokenTable
from sentsift.files import write_whole
from sentsift.indexer.bank_files import FileEntry, checked_path, write_shard_file
from sentsift.indexer.cluster import ignore_progress
from sentsift.indexer.index.faiss_runtime import briefly_single_threaded
from sentsift.indexer.index.kinds import INDEX_KINDS
from sentsift.indexer.index.rotation import serialise_index
from sentsift.indexer.storage.manifest import Manifest, ShardEntry, TextShard
from sentsift.indexer.storage.shard import ENCODE_ROWS, StoredVectors
from sentsift.indexer.storage.textfile import TextFile
from sentsift.progress import Advance, showing_progress

INT8_MAX = 127
ENCODED_BYTES = 8 << 20


class ShardBuilder:
    """Encodes shards. A shard's files depend on nothing but its text, the encoder and the index's spec.

    Args:
        bank: The bank's folder.
        encoder: The encoder that the manifest names.
        manifest: Says what kind of index to build. Its shards do not matter.
        checkpoints: A scratch folder. If it is given, a slow encoder's vectors are saved there batch by batch, so that
            an interrupted shard resumes.
    """

    def __init__(self, bank: Path, encoder: Encoder, manifest: Manifest, checkpoints: Path | None = None) -> None:
        self._bank = bank
        self._encoder = encoder
        self._encoder_entry = manifest.encoder
        self._keeps_vectors = manifest.keeps_vectors
        self._checkpoints = checkpoints if manifest.encoder.is_slow else None
        spec = manifest.index_spec
        self._kind = INDEX_KINDS[spec.name](bank, spec)
        self._kind.load()
        self._coder = self._kind.coder
        # The rotation is linear. So a table of rotated token vectors gives rotated rows, with no work for each row.
        self._rotated_table = None
        if isinstance(encoder, TokenTable) and not self._keeps_vectors:
            self._rotated_table = encoder.rotated(self._coder.rotate)

    def build_shard(
        self, shard: TextShard, advance: Advance = ignore_progress, stored_vectors: StoredVectors | None = None
    ) -> ShardEntry:
        """Write a shard's files. The encoder is not run if the shard's `stored_vectors` are given."""
        text = TextFile(checked_path(self._bank, shard.text))
        if not self._keeps_vectors:
            encoder = self._rotated_table or self._encoder
            vectors_file = None
            index_file, vector_sum = self._write_index(shard, partial(_encoded, encoder, text), advance)
        else:
            if stored_vectors is None:
                stored_vectors = self._encode_for_storage(text, shard, advance)
                advance = ignore_progress  # the slow part is over, and has counted the rows
            vectors_file = write_shard_file(self._bank, shard.first_id, "npy", _npy_bytes(stored_vectors))
            # The codes are made of the rounded vectors, so that they are the same if they are ever made again.
            index_file, vector_sum = self._write_index(shard, partial(_unit_rows, stored_vectors), advance)
        return ShardEntry(
            first_id=shard.first_id,
            rows=shard.rows,
            digest=shard.digest,
            text=shard.text,
            hashes=shard.hashes,
            index=index_file,
            vectors=vectors_file,
            vector_sum=vector_sum.tolist(),
        )

    def _write_index(
        self, shard: TextShard, vectors_of: Callable[[slice], Floats], advance: Advance
    ) -> tuple[FileEntry, Floats]:
        """Write the index file, and return it with the sum of the shard's vectors."""
        coder = self._coder
        comes_rotated = self._rotated_table is not None
        codes = np.empty((shard.rows, coder.code_bytes), np.uint8)
        list_numbers = np.empty(shard.rows, np.int64)
        vector_sum = np.zeros(coder.width if comes_rotated else coder.dimensions)
        for batch in slices(shard.rows, ENCODE_ROWS):
            vectors = vectors_of(batch)
            vector_sum += vectors.sum(axis=0, dtype=np.float64)
            rotated = vectors if comes_rotated else coder.rotate(self._encoder_entry.centred(vectors))
            codes[batch] = coder.codes(rotated)
            list_numbers[batch] = self._kind.assign(rotated)
            advance(len(vectors))
        with briefly_single_threaded():
            content = serialise_index(self._kind.build(codes, list_numbers), coder.dimensions)
        index_file = write_shard_file(self._bank, shard.first_id, "faiss", content)
        if comes_rotated:
            return index_file, coder.unrotate(vector_sum)
        return index_file, vector_sum

    def _encode_for_storage(self, text: TextFile, shard: TextShard, advance: Advance) -> StoredVectors:
        stored = np.empty((shard.rows, self._encoder_entry.dimensions), np.int8)
        for batch in slices(shard.rows, ENCODE_ROWS):
            stored[batch] = self._resumed_or_encoded(text, batch, shard.first_id + batch.start)
            advance(batch.stop - batch.start)
        return stored

    def _resumed_or_encoded(self, text: TextFile, batch: slice, first_id: int) -> StoredVectors:
        if self._checkpoints is None:
            return self._int8_vectors(text, batch)
        path = self._checkpoints / f"vectors-{first_id}.npy"
        if path.exists():
            resumed: StoredVectors = np.load(path)
            return resumed
        encoded = self._int8_vectors(text, batch)
        write_whole(path, _npy_bytes(encoded))
        return encoded

    def _int8_vectors(self, text: TextFile, batch: slice) -> StoredVectors:
        with showing_progress(False):
            vectors = _encoded(self._encoder, text, batch)
        is_purged = text.sizes(np.arange(batch.start, batch.stop)) == 0
        vectors = np.where(is_purged[:, None], np.float32(0), vectors)
        largest = np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-9)
        return np.asarray(np.rint(vectors * (INT8_MAX / largest)), np.int8, order="C")


def _encoded(encoder: Encoder, text: TextFile, batch: slice) -> Floats:
    """The vectors of some rows, whose texts are read a part at a time if they are long."""
    parts = [
        encoder.encode(texts.to_numpy(zero_copy_only=False).tolist())
        for texts in text.text_batches(batch, ENCODED_BYTES)
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _unit_rows(stored: StoredVectors, batch: slice) -> Floats:
    return unit(stored[batch].astype(np.float32))


def _npy_bytes(array: StoredVectors) -> memoryview:
    content = io.BytesIO()
    np.save(content, array)
    return content.getbuffer()
