"""vkt and other libraries: NumPy's protocols, DLPack, files, pickles, Dask and Kompute."""
