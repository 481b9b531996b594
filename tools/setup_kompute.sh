#!/usr/bin/env bash
# Build Kompute under .tools/ and print the path of its Python.
# It has a venv of its own because it pins NumPy below 2.
source "$(dirname "$0")/common.sh"

venv=$PWD/.tools/kompute
python=$venv/bin/python

if ! "$python" -c 'import kp' 2>/dev/null; then
    # Elsewhere the build itself says which of these it lacks.
    if have apt-get; then
        install_packages "what Kompute builds with" \
            cmake g++ make python3-dev libvulkan-dev libfmt-dev pybind11-dev
    fi
    make_venv "$venv"
    say "Building Kompute into .tools/kompute (about two minutes)"
    # kp's setup.py fails to pass its interpreter to CMake, which then builds for another.
    printf 'set(PYTHON_EXECUTABLE "%s" CACHE FILEPATH "")\n' "$python" >"$venv/toolchain.cmake"
    # With the built-in libraries off, the build fetches nothing.
    CMAKE_TOOLCHAIN_FILE=$venv/toolchain.cmake \
        KOMPUTE_OPT_INSTALL=OFF \
        KOMPUTE_OPT_USE_BUILT_IN_FMT=OFF \
        KOMPUTE_OPT_USE_BUILT_IN_PYBIND11=OFF \
        KOMPUTE_OPT_USE_BUILT_IN_VULKAN_HEADER=OFF \
        KOMPUTE_OPT_DISABLE_VULKAN_VERSION_CHECK=ON \
        "$python" -m pip install --quiet --disable-pip-version-check --use-pep517 'kp==0.9.0' >&2 ||
        die "Kompute did not build. It needs CMake, a C++ compiler, and the headers of Python," \
            "Vulkan, fmt and pybind11. To do without it: make bench KOMPUTE=no"
fi
printf '%s\n' "$python"
