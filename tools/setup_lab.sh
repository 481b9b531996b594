#!/usr/bin/env bash
# Have `vkt lab install` unpack Mesa's drivers for real GPUs under .tools/lab.
source "$(dirname "$0")/common.sh"

[[ $(uname -sm) == "Linux x86_64" ]] || die "The lab needs Debian on x86-64."
install_packages "the Vulkan loader and Debian's keys" libvulkan1 debian-archive-keyring
tools/setup_venv.sh slang
# A bare container's apt knows its mirror only after an update.
[[ -f .tools/lab/unpacked || -n $(apt-get indextargets 'Label: Debian') ]] ||
    apt-get -qq update >&2 || true
VKT_LAB=.tools/lab .venv/bin/python -m vkt lab install >/dev/null
