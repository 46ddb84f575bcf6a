"""From input files to a bank. Start at `build.py`.

A build has three parts, each of which leaves markers, so that running it again resumes it:

1. Staging reads and cleans the inputs (`read_inputs`), drops repeats (`deduplicate`), and cuts text shards (`stage`,
   `text_shards`).
2. Planning settles the encoder and the index (`plan`). Nothing after it needs the inputs.
3. Encoding turns each text shard into codes (`encode_shards`, `shard_builder`), and the manifest is committed.
"""
