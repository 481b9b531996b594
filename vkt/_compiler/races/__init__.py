"""The race checker: a pass over SPIR-V that keeps a history of each element in shadow memory.

`rewriter` goes through the shader's code, and calls on these:

| module | its job |
|---|---|
| `code`, `pointers` | the functions' control flow, and the memory that each pointer names |
| `workgroups`, `signatures` | a workgroup's shadow memory, its clock and its barriers |
| `memory`, `batch` | turn loads and stores into accesses to cells, and gather those |
| `accesses` | the history of shared memory and buffers, and the races in it |
| `updates` | which stores change a value that they have read |
| `handoffs` | which accesses may be ordered by atomics |
| `unwritten`, `data_flow` | follows values from unwritten shared memory to where they matter |
| `builder`, `findings` | write SPIR-V from Python's operators, and keep what an invocation found |
| `parameters`, `messages` | what the host tells the shader, and what it makes of the records |
"""
