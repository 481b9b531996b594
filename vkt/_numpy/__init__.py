"""Every function of the namespace, once, in a module for each chapter of NumPy's reference.

A function has NumPy's signature, reads its arguments, and calls other functions or a primitive.
These modules are not chapters:

- `registry`: `@export`, which puts a function into `vkt` and in reach of NumPy's dispatch
- `arguments`: what functions share in reading arguments and in writing to `out`
- `calling`: the same for element-wise functions, whose class is in `ufuncs`
- `reducing`: the same for reductions
- `folds` and `unbuffered`: the methods of ufuncs
- `surrogates`: gradients for results whose own steps would give a wrong one
- `foreign`: operands that are not arrays of numbers, such as None
- `methods` and `operators`: the members of `vTensor`, which forward to the functions
"""
