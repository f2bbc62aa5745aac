"""RDF stores: loading, layouts on disk, and running compiled queries over them."""
