"""The functions of `vkt.linalg`, which imports each module here with `*`.

`arguments` has what they share: `@public`, the dtype that they compute in, and checks of shapes.
`blocks` has what the blocked factorisations share, and `cotangents` what their pullbacks do.
A tape takes each decomposition as one step, whose pullback stands beside it.
"""
