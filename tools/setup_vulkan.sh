#!/usr/bin/env bash
# setup_vulkan.sh [--tools] [VENV]: install the Vulkan loader and a software driver, where missing.
# --tools adds the programs that the tests and benchmarks hold vkt against: glslang and SPIRV-Tools.
source "$(dirname "$0")/common.sh"

tools=false
[[ ${1:-} != --tools ]] || { tools=true; shift; }
python=${1:-.venv}/bin/python

have_loader() { "$python" -c 'from vkt._vulkan.api import vk; vk.vkCreateInstance' 2>/dev/null; }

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

have_loader || need libvulkan1 "the Vulkan loader (often named vulkan-loader)"
have_driver || need mesa-vulkan-drivers "a Vulkan driver (your GPU's, Mesa's lavapipe or MoltenVK)"
if $tools; then
    have glslang || have glslangValidator || need glslang-tools "the shader compiler glslang"
    have spirv-val || need spirv-tools "SPIRV-Tools"
fi
[[ -z $what ]] || install_packages "$what" "${packages[@]}"
