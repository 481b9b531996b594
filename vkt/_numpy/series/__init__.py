"""What `vkt.polynomial` exports, written once for all bases.

- `recurrence`: the algorithms, which know a basis by two three-term relations
- `arithmetic` and `basis`: the functions of a submodule, as the methods of its basis
- `families`: the six bases
- `series` and `classes`: `Polynomial` and its kin
"""
