"""Diff: rows are paired by a key, and each pair is compared column by column."""
