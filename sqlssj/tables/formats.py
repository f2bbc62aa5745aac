"""What a file's name says about its format."""

from pathlib import Path

FORMATS = {
    ".parquet": "parquet", ".pq": "parquet",
    ".orc": "orc",
    ".avro": "avro",
    ".csv": "csv",
    ".tsv": "tsv", ".tab": "tsv",
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json",
    ".xlsx": "xlsx", ".xlsm": "xlsx", ".xls": "xlsx", ".ods": "xlsx",
}  # fmt: skip
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}
SHEET_ROWS = 2**20  # what a spreadsheet holds, with the header
DUCKDB_COMPRESSIONS = (None, "gzip", "zstd")


def compression(path: Path) -> str | None:
    return COMPRESSIONS.get(path.suffix.lower())


def extension(path: Path) -> str:
    """The suffix that names the format: `.csv` in `PEOPLE.CSV.gz`."""
    return (path.with_suffix("") if compression(path) else path).suffix.lower()
