"""Runs jobs. A job issues named SQL steps to a `Run`, and ends in a `Result`."""
