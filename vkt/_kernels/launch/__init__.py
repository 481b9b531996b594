"""What all kernel families share: plans, dispatches, pipelines and tuning."""
