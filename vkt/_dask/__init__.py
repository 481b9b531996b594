"""What `vkt.dask` is made of. Only that module imports this package."""
