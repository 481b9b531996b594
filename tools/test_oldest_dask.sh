#!/usr/bin/env bash
# test_oldest_dask.sh [VENV]: a sample of the Dask tests, on the oldest Dask that pyproject.toml allows.
# VENV, or .venv, has the extra [interop], and lends that Dask its dependencies.
source "$(dirname "$0")/common.sh"

python=${1:-.venv}/bin/python
version=$(sed -n 's/.*"dask\[array\]>=\([0-9.]*\)".*/\1/p' pyproject.toml)
folder=$PWD/.tools/dask-$version

if [[ ! -f $folder/installed ]]; then
    say "Installing Dask $version into $folder"
    "$python" -m pip install --quiet --disable-pip-version-check --no-deps --no-compile --upgrade \
        --target "$folder" "dask==$version" "distributed==$version"
    touch "$folder/installed"
fi

export PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH}
"$python" -c "import dask; assert dask.__version__ == '$version', dask.__version__"
VKT_TEST_SWEEP=thin "$python" -m pytest -q --interop tests/interop/libraries/test_dask_{arrays,cluster}.py \
    -k 'not (every_function or worker_lost or small_slices)'
