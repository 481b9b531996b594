"""What all kernel families share: plans, dispatches, pipelines and tuning.

- plan.py: the cache of plans, their steps, and `launch`, which records them on every call
- builder.py: makes a dispatch from named parameters and constants (shaders/include/arguments.glsl)
- interface.py: declares a shader's operands (shaders/include/tensor.glsl)
- recipe.py: compiles a shader, checks its arguments by reflection, and makes its pipeline
- host_tables.py: keeps on the device the tables that the host computes from shapes
- splitting.py: cuts a large loop into several dispatches
- variants.py, tuning.py: tile and block sizes, and which of them a device uses
- cooperative.py: the sizes that cooperative matrices need
"""
