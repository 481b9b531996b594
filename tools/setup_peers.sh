#!/usr/bin/env bash
# Give each of the benchmark's peers a venv under .tools/peers/, and print NAME=PYTHON for each.
# PEERS names them: "all" (the default), "none", or names such as "wgpu tinygrad".
# A peer that cannot be installed is reported and left out.
source "$(dirname "$0")/common.sh"

known=()
for requirements in benchmarks/peers/*.txt; do
    known+=("$(basename "$requirements" .txt)")
done

case ${PEERS:-all} in
all) names=("${known[@]}") ;;
none | no) exit 0 ;;
*) read -ra names <<<"${PEERS//,/ }" ;;
esac
for name in "${names[@]}"; do
    [[ -f benchmarks/peers/$name.txt ]] || die "No peer is named $name. Peers: ${known[*]}"
done

for name in "${names[@]}"; do
    venv=$PWD/.tools/peers/$name
    requirements=benchmarks/peers/$name.txt
    if ! cmp -s "$requirements" "$venv/installed.txt"; then
        make_venv "$venv"
        say "Installing $name into .tools/peers/$name (PEERS=none does without the peers)"
        if ! "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
            --requirement "$requirements" >&2; then
            say "$name could not be installed, and is left out."
            continue
        fi
        cp "$requirements" "$venv/installed.txt"
    fi
    printf '%s=%s\n' "$name" "$venv/bin/python"
done
