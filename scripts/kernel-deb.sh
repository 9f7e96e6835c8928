#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Package the patched kernel, configured by CONFIG= or else as the running one is.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

out=$BUILD/kernel-deb
config=${CONFIG:-/boot/config-$(uname -r)}
[ -n "${CONFIG:-}" ] || [ -e "$config" ] || config=/proc/config.gz
[ -r "$config" ] || die "cannot read $config: name a kernel configuration with CONFIG="

kmake() {
	make -C "$BUILD/linux" O="$out" CC="ccache gcc" LOCALVERSION=-clocks -j"$JOBS" "$@"
}

build() {
	mkdir -p "$out"
	zcat -f "$config" >"$out/.config"
	# A distribution's configuration names signing keys that only it has.
	"$BUILD/linux/scripts/config" --file "$out/.config" -e PERF_EVENTS -d LOCALVERSION_AUTO \
		--set-str SYSTEM_TRUSTED_KEYS "" --set-str SYSTEM_REVOCATION_KEYS "" -u MODULE_SIG_KEY
	kmake olddefconfig
	kmake bindeb-pkg
}

step kernel-deb build
echo "  packaged $(find "$BUILD" -maxdepth 1 -name 'linux-image-*-clocks_*.deb' -newer "$out/.config")" >&2
