"""The Python state that a trace reads and changes.

`watcher` picks the frames to follow, and `interpreter` follows their bytecode. That tells `reads`
which variables, attributes and items were used, as `accesses` resolves them. `changes` finds those
that the trace changed, and `guards` checks them all before each replay. `objects` and `libraries` say how to look at each kind of object, and at code that is not followed.
"""
