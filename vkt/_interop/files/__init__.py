"""Tensors in files: `save` and `load`, and a module for each format.

`paths` and `formats` read the arguments, and `streams` evens out file objects. `npy`, `npz`,
`safetensors` and `shards` share `entries`, which applies `keys=`, and `elements`, which moves the
data. `atomic` replaces a file.
"""
