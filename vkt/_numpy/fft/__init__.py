"""The functions of `vkt.fft`."""
