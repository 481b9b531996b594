"""The rows of `vkt report`, and the libraries that run them."""
