"""The chapters that `vkt` imports when it is first asked for a name that it does not have yet."""
