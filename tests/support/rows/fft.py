"""`vkt.fft`. For half floats NumPy rounds a norm's factor to half, so those rows avoid one."""

_FROM_COMPLEX = "ifft", "ifft2", "hfft", "irfft", "irfft2", "irfftn"

CALLS = {
    **{f"fft.{name}": f"fft.{name}(a)" for name in ("fft", "fft2", "fftn")},
    **{f"fft.{name}": f"fft.{name}(a.real)" for name in ("rfft", "rfft2", "rfftn")},
    **{f"fft.{name}": f"fft.{name}(a + 1j * b)" for name in _FROM_COMPLEX},
    **{f"fft.{name}": f"fft.{name}(a, axes=(0, -1))" for name in ("fftshift", "ifftshift")},
    **{f"fft.{name}": f"fft.{name}(7, d=0.3)" for name in ("fftfreq", "rfftfreq")},
    "fft.ifftn": "fft.ifftn(a + 1j * b, s=(4, 2), axes=(2, 1), norm='ortho')",
    "fft.ihfft": "fft.ihfft(a.real, norm='forward')",
}

NOT_DISPATCHED = {"fft.fftfreq", "fft.rfftfreq"}
# An error is relative to the whole spectrum, and here it is measured against each term.
ULPS = {name: 40 for name in CALLS if "freq" not in name and "shift" not in name}
