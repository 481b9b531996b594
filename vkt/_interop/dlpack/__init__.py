"""DLPack, through which tensors and other libraries' arrays cross without NumPy."""
