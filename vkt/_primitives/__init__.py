"""The operations that reach the device. Every function of the namespace is written over these.

A primitive takes `Operand`s, applies its shape rule and its dtype rule, allocates the result, and
calls the planner of a family in `_kernels`.

| module          | primitives                                               | kernel family |
|-----------------|----------------------------------------------------------|---------------|
| `elementwise`   | `apply`, for any row of `ops`; `round_to_multiple`       | elementwise   |
| `special`       | `normal_cdf`                                             | elementwise   |
| `copying`       | `copy`, `masked_copy`, `fill`, `upload`, `download`      | elementwise   |
| `creation`      | `arange`, `linspace`, `triangle`                         | elementwise   |
| `random`        | `sample`                                                 | random        |
| `reduction`     | `reduce_by`, `arg_extreme`, `variance`                   | reduction     |
| `scan`          | `scan`                                                   | scan          |
| `folding`       | `fold`, `reduce_in_order`, `scan_in_order` and their kin | scan          |
| `counting`      | `tally`, `equal_bins`                                    | indexing      |
| `sorting`       | `sort`, `run_starts`                                     | sort          |
| `searching`     | `searchsorted`, `isin`                                   | sort          |
| `contraction`   | `contract`                                               | matmul        |
| `wide_products` | `wide_products`                                          | matmul        |
| `convolution`   | `convolve`                                               | convolution   |
| `attention`     | `attend`, `attention_gradients`, `kept_weights`          | attention     |
| `factorization` | the unblocked steps of LU, Cholesky and QR               | linalg        |
| `spectra`       | `condense`, `diagonalize`, `triangularize` and their kin | linalg        |
| `fourier`       | `fourier`                                                | fft           |
| `windows`       | `window_sums`, `window_maxima`, `routed_sums`            | windows       |
| `indexing`      | `gather`, `scatter`                                      | indexing      |
| `checks`        | `raise_later_if`                                         | reduction     |
| `compaction`    | `nonzero`, `repeated_indices`                            | indexing      |

`inputs`, `host_values` and `scalars` turn numbers and host arrays into operands, with the help of
`bfloat16_rounding`.
"""

from .._kernels.elementwise import ops as ops
