"""Exact set similarity joins. The SQL is in `queries/similarity/steps/`."""
