"""What `vkt.random` is made of.

- `streams`: the bit generators, which are a key and a position in a Philox stream
- `requests`: reads the arguments of a distribution, and allocates its result
- `rules`: the parameters that each distribution refuses
- `weights`: probabilities as integers, whose sums are exact
- `sampler`: the base class, which fills a request from a stream
- `continuous`, `half_line`, `discrete`, `multivariate` and `arrangements`: the methods, each once
- `generator` and `legacy`: `Generator` and `RandomState`, which inherit those methods
"""
