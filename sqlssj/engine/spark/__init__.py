"""Runs the stages of a plan on Spark: DuckDB in each task, Spark in between."""
