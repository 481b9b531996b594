"""Tensors in files: `save` and `load`, and a module for each format."""
