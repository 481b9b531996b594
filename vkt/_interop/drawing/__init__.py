"""The steps of `vkt.picture`: find the channels, lay out a grid, shade, and hold the result."""
