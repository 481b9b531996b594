"""The rows of the table of operations, in a module for each subject.

A module has `CALLS`, from a function's name to a call of it. In the call, `a` and `b` have the
shape (2, 3, 5), and small positive values. A module may also have:

- `WAITING`, the functions whose shapes, or the Python values that they return, depend on elements;
- `CHECKING`, those that wait only to raise an error, and so work under `jit`;
- `NOT_DISPATCHED`, those that NumPy does not hand over to vkt, as for want of a tensor argument;
- `ULPS`, a wider tolerance for some functions, in units of the dtype's epsilon.
"""
