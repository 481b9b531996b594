#!/usr/bin/env bash
# Install lavapipe 26 under .tools/ and print the path of its manifest, for VK_DRIVER_FILES.
source "$(dirname "$0")/common.sh"

prefix=$PWD/.tools/lavapipe26
stamp=$prefix/installed

if [[ ! -f $stamp || $(<"$stamp") != "$prefix" ]]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) ||
        die "lavapipe 26 comes from conda-forge's package mesa-lavapipe." \
            "Please put micromamba, mamba or conda on PATH, then run this again." \
            "(The benchmark can use this machine's own driver instead: make bench DRIVER=system)"
    say "Installing lavapipe 26 from conda-forge into .tools/lavapipe26"
    # What is there is unfinished, or names the place that the checkout has moved from.
    rm -rf "$prefix"
    "$installer" create --quiet --yes --prefix "$prefix" \
        --override-channels --channel conda-forge 'mesa-lavapipe=26' >&2
    printf '%s\n' "$prefix" >"$stamp"
fi
ls "$prefix"/share/vulkan/icd.d/lvp_icd*.json
