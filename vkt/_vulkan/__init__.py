"""Devices, memory, commands and pipelines. Nothing else imports `vulkan`."""
