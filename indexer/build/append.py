"""What an append takes from the bank that it adds to."""

from collections.abc import Sequence
from dataclasses import replace

from sentsift.corpus.io.sources import Source
from sentsift.errors import EncoderError, InputError, listed
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.storage.store import Store

_CHOOSING_ROWS = ("text_field", "where", "min_words", "max_words", "drop_non_words")


def inherited(options: BuildOptions, bank: Store) -> BuildOptions:
    """An append uses the bank's encoder, and splits and redacts if the bank does."""
    manifest = bank.manifest
    if options.encoder not in (None, manifest.builds[0].options["encoder"]):
        raise EncoderError(f"{bank.folder} keeps its encoder ({manifest.encoder.name}). Leave out --encoder.")
    if other := other_index(options, bank):
        raise InputError(f"{bank.folder} has {other}, and an append keeps that. Change it with sentsift reindex.")
    if options.redact and not manifest.redacted:
        raise InputError(f"{bank.folder} holds text that is not redacted. Build a new bank with --redact.")
    update = {"encoder": None, "split": options.split or manifest.split, "redact": manifest.redacted}
    return options.model_copy(update=update)


def other_index(options: BuildOptions, bank: Store) -> str | None:
    """What the bank has, where the options ask for something else."""
    if options.index not in (None, bank.manifest.index):
        return f"--index {bank.manifest.index}"
    return None if options.code_bytes in (None, bank.coder.code_bytes) else f"--code-bytes {bank.coder.code_bytes}"


def new_sources(bank: Store, sources: Sequence[Source]) -> list[Source]:
    """Leave out what the bank has had, even if it was removed, and keep apart files that share a name."""
    had = {(old.path, old.stamp) for old in bank.sources}
    paths = {old.name: old.path for old in bank.sources}
    new = [source for source in sources if (source.path, source.stamp) not in had]
    return [s if paths.get(s.name, s.path) == s.path else replace(s, name=s.path) for s in new]


def cautions(bank: Store, sources: Sequence[Source], options: BuildOptions) -> list[str]:
    """Say where an append will not do what its user may expect."""
    earlier = {(old.path, old.stamp): build.options for build in bank.manifest.builds for old in build.sources}
    paths, recipe = {path for path, _ in earlier}, options.recipe()
    new = [source for source in sources if (source.path, source.stamp) not in earlier]
    edited = [source.name for source in new if source.path in paths and source.size is not None]
    skipped = [
        source.name
        for source in sources
        if any(earlier.get((source.path, source.stamp), recipe)[name] != recipe[name] for name in _CHOOSING_ROWS)
    ]
    unkept = [field for field in bank.manifest.fields if new and field not in options.keep_field]
    messages = [
        (edited, "Changed since it was added: {}. Its old rows stay, with their old line numbers."),
        (skipped, "Skipped, since the bank already has it, read with other options: {}. To add it again, touch it."),
        (unkept, "The new rows lack fields that the bank keeps: {}. Pass --keep-field if the inputs have them."),
    ]
    return [message.format(listed(names, 5)) for names, message in messages if names]
