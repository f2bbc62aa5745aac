"""Random walks, and what they estimate. SQL builds the adjacency; one Numba kernel steps."""
