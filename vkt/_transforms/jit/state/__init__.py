"""The Python state that a trace reads and changes.

`watcher` picks the frames to follow, and `interpreter` follows their bytecode. `accesses` resolves
the variables, attributes and items that they use, `identities` takes their `is` and `id`, and
`reads` logs both. `changes` finds those that the trace changed, and `guards` checks them all before
each replay. `objects` and `classes` say how to look at each kind of object, and `libraries` what to
assume of code that is not followed.
"""
