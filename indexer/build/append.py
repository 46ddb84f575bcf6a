"""What an append takes over from the bank that it adds to."""

from collections.abc import Sequence
from dataclasses import replace

from sentsift.corpus.io.source import Source
from sentsift.errors import EncoderError, InputError, listed
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.storage.store import Store

_OPTIONS_THAT_CHOOSE_ROWS = ("text_field", "turns", "where", "min_words", "max_words", "drop_non_words")


def inherited_options(options: BuildOptions, store: Store) -> BuildOptions:
    """The options that an append really uses: the bank's encoder, and any splitting, redaction, records and turns."""
    manifest = store.manifest
    if options.encoder not in (None, manifest.builds[0].options["encoder"]):
        raise EncoderError(f"{store.folder} keeps its encoder ({manifest.encoder.name}). Leave out --encoder.")
    conflict = conflicting_index_option(options, store)
    if conflict:
        raise InputError(f"{store.folder} has {conflict}, and an append keeps that. Change it with sentsift reindex.")
    if options.redact and not manifest.redacted:
        raise InputError(f"{store.folder} holds text that is not redacted. Build a new bank with --redact.")
    if options.records and not manifest.records:
        raise InputError(f"{store.folder} has not kept its records. Build a new bank with --records.")
    inherited = {
        "encoder": None,
        "split": options.split or manifest.split,
        "redact": manifest.redacted,
        "records": manifest.records,
        "turns": options.turns or tuple(manifest.builds[0].options.get("turns", ())),
    }
    return options.model_copy(update=inherited)


def conflicting_index_option(options: BuildOptions, store: Store) -> str | None:
    """If the options ask for another index than the bank's, the flag that says what the bank has."""
    if options.index not in (None, store.index.spec.name):
        return f"--index {store.index.spec.name}"
    if options.code_bytes not in (None, store.coder.code_bytes):
        return f"--code-bytes {store.coder.code_bytes}"
    manifest = store.manifest
    if options.keep_vectors not in (None, manifest.keeps_vectors) and not manifest.encoder.is_slow:
        return "--keep-vectors" if manifest.keeps_vectors else "--no-keep-vectors"
    return None


def new_sources(store: Store, sources: Sequence[Source]) -> list[Source]:
    """The sources that the bank has never had, not even as rows that were removed.

    One whose name the bank already uses for another file is named by its path instead.
    """
    known = {(old.path, old.stamp) for old in store.sources}
    path_by_name = {old.name: old.path for old in store.sources}
    new = []
    for source in sources:
        if (source.path, source.stamp) in known:
            continue
        name_is_taken = source.name in path_by_name and path_by_name[source.name] != source.path
        new.append(replace(source, name=source.path) if name_is_taken else source)
    return new


def append_warnings(store: Store, sources: Sequence[Source], options: BuildOptions) -> list[str]:
    """Say where an append will not do what its user may expect."""
    recipe = options.recipe()
    earlier_recipes = {(old.path, old.stamp): build.options for build in store.manifest.builds for old in build.sources}
    known_paths = {old.path for old in store.sources}
    edited = []
    skipped = []
    adds_sources = False
    for source in sources:
        earlier_recipe = earlier_recipes.get((source.path, source.stamp))
        if earlier_recipe is None:
            adds_sources = True
            if source.path in known_paths and source.size is not None:  # a stream is new each time
                edited.append(source.name)
        elif any(earlier_recipe.get(name) != recipe.get(name) for name in _OPTIONS_THAT_CHOOSE_ROWS):
            skipped.append(source.name)
    missing_fields = [field for field in store.manifest.fields if field not in options.keep_field]

    warnings = []
    if edited:
        warnings.append(
            f"Changed since it was added: {listed(edited, 5)}. Its old rows stay, with their old line numbers."
        )
    if skipped:
        warnings.append(
            f"Skipped, since the bank already has it, read with other options: {listed(skipped, 5)}. "
            "To add it again, touch it."
        )
    if adds_sources and missing_fields:
        warnings.append(
            f"The new rows lack fields that the bank keeps: {listed(missing_fields, 5)}. "
            "Pass --keep-field if the inputs have them."
        )
    return warnings
