"""Source against target: accuracy checks, table diffs and Apache Griffin jobs."""
