# shellcheck shell=bash
# Shared by the set-up scripts. Sourcing it moves to the root of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

PYTHON=${PYTHON:-python3}

# Messages go to stderr, since some scripts answer with a path on stdout.
say() { printf '%s\n' "$@" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

# install_packages WHAT PACKAGE...: install those of Debian's packages that are absent.
# Where that cannot be done, stop and ask for WHAT.
install_packages() {
    local what=$1 package missing=()
    shift
    have apt-get || die "Please install $what, then run this again." "(Debian's packages: $*)"
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    if [[ $(id -u) != 0 ]]; then
        have sudo || die "Please install $what. As root: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    say "Installing with apt: ${missing[*]}"
    # One unreachable source fails the update, though the packages may be in another.
    "${apt[@]}" update >&2 || say "apt-get update failed; trying with the lists at hand."
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        die "Could not install $what. As root: apt-get install ${missing[*]}"
}

# make_venv DIR: create a virtual environment, unless a working one is there.
make_venv() {
    [[ -x $1/bin/python && -x $1/bin/pip ]] && return 0
    have "$PYTHON" || install_packages "Python 3.10 or later" python3 python3-venv
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        die "vkt needs Python 3.10 or later. Name one with PYTHON=, as in PYTHON=python3.12."
    "$PYTHON" -c 'import ensurepip' 2>/dev/null ||
        install_packages "Python's venv module" python3-venv
    say "Creating $1"
    "$PYTHON" -m venv "$1"
}
