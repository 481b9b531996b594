"""Geometry as pure functions: strides, packing, slicing, broadcasting, collapsing, overlap."""
