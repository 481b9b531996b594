#!/usr/bin/env bash
# setup_venv.sh EXTRAS [VENV]: have VENV, or .venv, hold an editable vkt and extras of pyproject.toml.
source "$(dirname "$0")/common.sh"

extra=$1
venv=${2:-.venv}
stamp=$venv/installed-$extra
# An editable install names the checkout's path, so a move calls for a new one too.
wanted="$PWD $(cksum <pyproject.toml)"

make_venv "$venv"
if [[ ! -f $stamp || $(<"$stamp") != "$wanted" ]]; then
    say "Installing vkt[$extra] into $venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable ".[$extra]"
    printf '%s\n' "$wanted" >"$stamp"
fi
