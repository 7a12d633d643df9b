"""Ingests devices' events, and stores them as Parquet.

Batches arrive through `ingest_queue`, or from AWS through `firehose`. `rows` validates each event
and maps it to the schema in `columns`. `batch_writer` drops duplicates and wiped events, and
commits the rest to the `lake`, whose catalogue is in `tables`. `compaction` merges small files and
expires old ones, and `wipes` erases a device's events.

A *verdict* is a later event that flags an earlier answer. An *era* is a device's number for its own
latest wipe. A *dead letter* is a rejected event, kept in the database for diagnosis.

    with Lake(fleet).snapshot() as snapshot:
        print(snapshot.dataset().count_rows())
"""
