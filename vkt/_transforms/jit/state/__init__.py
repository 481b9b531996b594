"""The Python state that a trace reads and changes.

`watcher` picks the frames to follow, and `interpreter` follows their bytecode. That tells `reads`
which variables, attributes and items were used, and `guards` checks those before each replay.
`objects` and `libraries` say how to look at each kind of object, and at code that is not followed.
"""
