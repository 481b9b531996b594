#!/usr/bin/env bash
# setup_vulkan.sh [VENV]: install the Vulkan loader, a software driver and glslang, where missing.
source "$(dirname "$0")/common.sh"

have_loader() {
    "${1:-.venv}/bin/python" - <<'PY'
import contextlib, ctypes, sys

for name in ("libvulkan.so.1", "libvulkan.dylib", "vulkan-1.dll"):
    with contextlib.suppress(OSError):
        ctypes.CDLL(name)
        sys.exit(0)
sys.exit(1)
PY
}

# Look for a driver's manifest where the loader does.
have_driver() {
    [[ -n ${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-}${VK_ADD_DRIVER_FILES:-} ]] && return 0
    local config=${XDG_CONFIG_HOME:-${HOME:-}/.config}:${XDG_CONFIG_DIRS:-/etc/xdg}:/etc
    local data=${XDG_DATA_HOME:-${HOME:-}/.local/share}:${XDG_DATA_DIRS:-/usr/local/share:/usr/share}
    local homebrew=/usr/local/etc:/opt/homebrew/etc:/opt/homebrew/share
    local folder folders
    IFS=: read -ra folders <<<"$config:$data:$homebrew"
    for folder in "${folders[@]}"; do
        compgen -G "$folder/vulkan/icd.d/*.json" >/dev/null && return 0
    done
    return 1
}

packages=()
what=
# need DEBIAN_PACKAGE DESCRIPTION
need() {
    packages+=("$1")
    what+="${what:+, }$2"
}

have_loader "$@" || need libvulkan1 "the Vulkan loader (often named vulkan-loader)"
have_driver || need mesa-vulkan-drivers "a Vulkan driver (your GPU's, Mesa's lavapipe or MoltenVK)"
have glslang || have glslangValidator || need glslang-tools "the shader compiler glslang"
[[ -z $what ]] || install_packages "$what" "${packages[@]}"
