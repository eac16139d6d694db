"""Search backends, which store documents and execute clauses."""
