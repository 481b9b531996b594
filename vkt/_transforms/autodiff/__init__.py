"""Reverse-mode differentiation.

| module       | its job                                                                    |
|--------------|----------------------------------------------------------------------------|
| `functions`  | `grad`, `value_and_grad`, `vjp` and `stop_gradient`                        |
| `custom`     | `custom_vjp`                                                               |
| `arguments`  | checks of what users pass and return                                       |
| `slots`      | matches trees of cotangents to those of arguments and results              |
| `recording`  | one call under a tape, with its arguments and results as trees             |
| `tape`       | records a step for each operation that reads or writes differentiated data |
| `variables`  | which storages those are                                                   |
| `residuals`  | keeps the values that rules need, and copies them before a write           |
| `steps`      | what a tape holds, and the backward pass over it                           |
| `refusals`   | the errors of operations with no derivative                                |
| `cotangents` | a storage's cotangent, in pieces                                           |
| `regions`    | the geometry of those pieces                                               |
| `fitting`    | undoes a broadcast and a cast                                              |
| `registry`   | `defvjp`, which gives a primitive its rule                                 |
| `rules/`     | the rules                                                                  |
"""
