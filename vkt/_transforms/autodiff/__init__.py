"""Reverse-mode differentiation.

| module       | its job                                                                    |
|--------------|----------------------------------------------------------------------------|
| `functions`  | `grad`, `value_and_grad`, `vjp` and `stop_gradient`                        |
| `custom`     | `custom_vjp`                                                               |
| `tape`       | records a step for each operation that reads or writes differentiated data |
| `variables`  | which storages those are                                                   |
| `residuals`  | keeps the values that rules need, and copies them before a write           |
| `steps`      | what a tape holds, and the backward pass over it                           |
| `cotangents` | a storage's cotangent, in pieces                                           |
| `regions`    | the geometry of those pieces                                               |
| `registry`   | `defvjp`, which gives a primitive its rule                                 |
| `rules/`     | the rules                                                                  |
"""
