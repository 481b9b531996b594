"""`vTensor`: views, indexing and copies."""
