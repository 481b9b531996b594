#!/usr/bin/env bash
# Install Wine, and under .tools/windows Windows' CPython with the wheels that the tests need.
source "$(dirname "$0")/common.sh"

version=3.11
# The space and the accent are in many a user's name, and so in the path of their Python.
python="$(realpath -m .tools)/windows/Python für vkt"
packages=$python/Lib/site-packages
stamp=$python/installed
wanted="$python $(cat pyproject.toml tools/setup_wine.sh tools/wine_forwarder.py | cksum)"

install_packages "Wine, Xvfb, a linker, the shader tools, the Vulkan loader and lavapipe" \
    wine wine64 xvfb xauth binutils glslang-tools spirv-tools libvulkan1 mesa-vulkan-drivers
make_venv .venv

# wheels FOLDER REQUIREMENT...
wheels() {
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile \
        --platform win_amd64 --python-version $version --only-binary :all: --target "$@" >&2
}

# launcher EXE SCRIPT OPTION...: make a program of a script as pip does, from a stub, a line and a zip.
launcher() {
    cp "$2" "$python/__main__.py"
    .venv/bin/python -m zipfile --create "$python/main.zip" "$python/__main__.py"
    cat "$packages/distlib/t64.exe" <(echo "#!\"Z:$python/python.exe\" ${*:3}") "$python/main.zip" \
        >"$python/$1"
    rm "$python/__main__.py" "$python/main.zip"
}

if [[ ! -f $stamp || $(<"$stamp") != "$wanted" ]]; then
    have micromamba || die "Windows' CPython comes from conda-forge." \
        "Please put micromamba on PATH, then run this again."
    say "Installing Windows' CPython $version and its wheels into .tools/windows"
    rm -rf "$python"
    CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --platform win-64 --prefix "$python" \
        --override-channels --channel conda-forge "python=$version" >&2
    rm -r "$python/lib" # laid out for Linux, and to Windows the same folder as Lib

    # pip reads markers for this system, so it would leave out colorama, which pytest needs there.
    wheels "$packages" ".[test,slang]" colorama distlib
    rm -r "$packages/vkt" # the checkout's is tested
    wheels "$python/numpy1" "numpy<2" ml_dtypes

    # Rust's extensions, such as safetensors, link to a library that Wine 8 lacks.
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$python/bcryptprimitives.def"
    ld -m i386pep --shared --entry 0 "$python/bcryptprimitives.def" -o "$python/bcryptprimitives.dll"

    launcher Scripts/vkt.exe "$packages/bin/vkt"
    # Debian's shader tools stand in for the Vulkan SDK's. With `env` a test starts Wine anew.
    for tool in glslangValidator spirv-as spirv-opt spirv-val env; do
        launcher "Library/bin/$tool.exe" tools/wine_forwarder.py -I -S
    done
    printf '%s\n' "$wanted" >"$stamp"
fi
printf '%s\n' "$python"
