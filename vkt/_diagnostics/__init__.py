"""What `vkt selftest` and `vkt report` run, in processes that may crash or hang."""
