"""vkdispatch, which races only in the rows of the FFT. It has an FFT of its own, and VkFFT."""

import vkdispatch as vd


def connect(device_name: str) -> object:
    names = [device.device_name for device in vd.get_devices()]
    if device_name not in names:
        raise LookupError(f"it finds only {names}")
    return vd.make_context(device_ids=names.index(device_name))
