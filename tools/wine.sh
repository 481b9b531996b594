#!/usr/bin/env bash
# wine.sh [--numpy1] ARGUMENT...: run Windows' python.exe under Wine, in the root of the checkout.
# Wine hands Vulkan on to this system's loader, so VK_DRIVER_FILES chooses the driver.
source "$(dirname "$0")/common.sh"

mkdir -p .tools
exec 9>.tools/windows.lock
flock 9 # since the end of a run ends all that runs in Wine's prefix

python=$(tools/setup_wine.sh)
export WINEPREFIX=${python%/*}/prefix WINEDEBUG=-all LC_ALL=C.UTF-8
# No offers to install Mono or Gecko, no debugger's dialog after a crash, and Microsoft's own libm.
export WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b"
export WINEPATH="Z:$python;Z:$python/Library/bin" PYTHONPATH=Z:$PWD
if [[ ${1:-} == --numpy1 ]]; then
    PYTHONPATH+=";Z:$python/numpy1"
    shift
fi
unset PYTHONDONTWRITEBYTECODE XDG_CACHE_HOME VKT_CACHE_DIR

exec {display}< <(exec Xvfb -displayfd 1 -nolisten tcp 2>/dev/null 9>&-)
screen=$!
trap 'wineserver -k || true; wineserver -w; kill $screen; wait $screen || true' EXIT
read -r -u "$display" number || die "Xvfb did not start."
export DISPLAY=:$number

if [[ ! -f $WINEPREFIX/installed ]]; then
    say "Making Wine's prefix"
    wine winecfg -v win10 >&2
    touch "$WINEPREFIX/installed"
fi
# Debian's Wine has no preloader, so a random heap can land on a page that it needs at 0x7ffe0000, and
# then that process does not start. Some containers forbid fixed addresses.
wine=(setarch --addr-no-randomize wine)
setarch --addr-no-randomize true 2>/dev/null || wine=(wine)
# Python refuses to start on some of the streams that Wine makes of Linux's; a pipe always serves.
# It is left in the code page, as on Windows, so that what cannot be printed there fails here.
"${wine[@]}" "$python/python.exe" "$@" </dev/null 2>&1 9>&- | .venv/bin/python -c '
import os
while data := os.read(0, 1 << 16):
    os.write(1, data.decode("cp1252", "replace").replace("\r\n", "\n").encode())
'
