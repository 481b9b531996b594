"""`vTensor`: its description, its views, indexing and assignment."""
