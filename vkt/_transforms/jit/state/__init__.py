"""The Python state that a trace reads and changes.

`watcher` picks the frames to follow, and `interpreter` follows their bytecode. `accesses` resolves
the variables, attributes and items that they use, and `reads` logs them. `changes` finds those that
the trace changed, and `guards` checks them all before each replay. `objects` says how to look at
each kind of object, and `libraries` what to assume of code that is not followed.
"""
