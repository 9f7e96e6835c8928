#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernel.sh ours|base: build the test VM's kernel.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

dir=$(variant_dir "$1")
out=$dir/kernel
config=$TOP/configs/guest.config

kmake() {
	make -C "$dir/linux" O="$out" CC="ccache gcc" LOCALVERSION= -j"$JOBS" "$@"
}

build() {
	if ! cmp -s "$config" "$out/guest.config"; then
		kmake tinyconfig
		"$dir/linux/scripts/kconfig/merge_config.sh" -m -O "$out" "$out/.config" "$config"
		kmake olddefconfig
		cp "$config" "$out/guest.config"
	fi
	kmake bzImage headers
}

step "kernel-$1" build
