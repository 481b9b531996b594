#!/usr/bin/env bash
# Unpack Mesa's drivers for real GPUs under .tools/lab, with drm-shim, which stands in for the
# kernel, and the libc that they need. Nothing is installed. They come from Debian's backports.
# With them comes a SPIRV-Cross as new as MoltenVK 1.3's: older ones mistranslate atomics by address.
source "$(dirname "$0")/common.sh"

release=trixie
lab=$PWD/.tools/lab

[[ $(uname -sm) == "Linux x86_64" ]] || die "The lab needs Debian on x86-64."
install_packages "the Vulkan loader and Debian's keys" libvulkan1 debian-archive-keyring
[[ -f $lab/unpacked && -x $lab/usr/bin/spirv-cross ]] && exit 0

say "Unpacking Mesa's GPU drivers and SPIRV-Cross into .tools/lab"
state=$lab/apt
mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
touch "$state/status" # nothing counts as installed, so every dependency is downloaded

# shellcheck disable=SC2016
mirror() { apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1; }
[[ -n $(mirror) ]] || apt-get -qq update >&2 || true
[[ -n $(mirror) ]] || die "apt knows no Debian mirror. Run apt-get update, then this again."
key=/usr/share/keyrings/debian-archive-keyring.gpg
printf "deb [signed-by=$key] %s %s main\n" \
    "$(mirror)" "$release" "$(mirror)" "$release-backports" >"$state/sources.list"

private_apt() {
    apt-get -qq -o "Dir::Etc::sourcelist=$state/sources.list" -o "Dir::Etc::sourceparts=$state/empty" \
        -o "Dir::State::lists=$state/lists" -o "Dir::State::status=$state/status" \
        -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)" "$@" >&2
}
private_apt update
private_apt install --yes --download-only --no-install-recommends \
    --target-release "$release-backports" mesa-vulkan-drivers mesa-drm-shim spirv-cross
for package in "$state"/cache/archives/*.deb; do dpkg --extract "$package" "$lab"; done
rm -rf "$state"
touch "$lab/unpacked"
