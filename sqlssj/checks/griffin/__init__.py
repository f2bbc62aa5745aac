"""Apache Griffin's batch accuracy jobs, run on files."""
