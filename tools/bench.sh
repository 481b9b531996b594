#!/usr/bin/env bash
# Set the benchmark up and run it, passing the arguments on.
# DRIVER=system uses the machine's own drivers in place of lavapipe 26; KOMPUTE=no leaves Kompute out.
# PEERS chooses the other libraries: all (the default), none, or names such as "wgpu tinygrad".
# LLAMA_CPP=no leaves llama.cpp out, as PEERS=none does.
source "$(dirname "$0")/common.sh"

tools/setup_venv.sh slang,bench
tools/setup_venv.sh model || say "Going on without vkt[model]."
case ${DRIVER:-lavapipe26} in
lavapipe26)
    VK_DRIVER_FILES=$(tools/setup_lavapipe26.sh)
    export VK_DRIVER_FILES VKT_TARGET=${VKT_TARGET:-software}
    ;;
system) ;;
*) die "DRIVER must be lavapipe26 or system, not $DRIVER." ;;
esac
tools/setup_vulkan.sh --tools

if [[ ${KOMPUTE:-yes} != no ]]; then
    kompute=$(tools/setup_kompute.sh)
    set -- --kompute "$kompute" "$@"
fi
if [[ ${LLAMA_CPP:-yes} != no && ${PEERS:-all} != no* ]]; then
    VKT_BENCH_LLAMA_CPP=$(tools/setup_llama_cpp.sh) || say "Going on without llama.cpp."
    export VKT_BENCH_LLAMA_CPP
fi
peers=$(tools/setup_peers.sh)
while IFS= read -r peer; do
    [[ -z $peer ]] || set -- --peer "$peer" "$@"
done <<<"$peers"
exec .venv/bin/python -m benchmarks "$@"
