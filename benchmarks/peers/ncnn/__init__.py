"""ncnn's Vulkan back end, which races only in the row of ResNet-18."""

import ncnn


def connect(device_name: str) -> int:
    names = [ncnn.get_gpu_info(n).device_name() for n in range(ncnn.get_gpu_count())]
    if device_name not in names:
        raise LookupError(f"it finds only {names}")
    return names.index(device_name)
