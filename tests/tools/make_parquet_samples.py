"""Writes the first inputs of the Parquet fuzzer, with the libraries of container_tools.py."""

import sys
from pathlib import Path

import pyarrow.parquet as pq

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "e2e"))

from container_tools import parquet_cases, samples  # noqa: E402

images, labels = samples(12)
for name, table, options in parquet_cases([image[:20] for image in images], labels):
    options.update(data_page_size=100, write_page_checksum=False, store_schema=False)
    pq.write_table(table, TESTS / f"data/parquet/{name}.parquet", **options)
