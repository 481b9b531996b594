#!/usr/bin/env bash
# Install llama.cpp, with its Vulkan back end, under .tools/ and print its prefix.
source "$(dirname "$0")/common.sh"

prefix=$PWD/.tools/llama.cpp
stamp=$prefix/installed

if [[ ! -f $stamp || $(<"$stamp") != "$prefix" ]]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) ||
        die "llama.cpp comes from conda-forge, which needs micromamba, mamba or conda on PATH."
    say "Installing llama.cpp from conda-forge into .tools/llama.cpp (LLAMA_CPP=no does without)"
    rm -rf "$prefix"
    # Its builds for the CPU are the ones that have Vulkan and need no CUDA.
    "$installer" create --quiet --yes --prefix "$prefix" \
        --override-channels --channel conda-forge 'llama.cpp=9222=cpu*' >&2
    make_venv "$prefix/venv"
    "$prefix/venv/bin/python" -m pip install --quiet --disable-pip-version-check gguf==0.19.0 >&2
    printf '%s\n' "$prefix" >"$stamp"
fi
printf '%s\n' "$prefix"
