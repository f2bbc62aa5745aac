"""SPARQL 1.1 to DuckDB SQL: parse, translate to the algebra, rewrite, compile to steps."""
