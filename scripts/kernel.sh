#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernel.sh ours|base [KERNEL]: build a kernel for the VM; see kbuild.sh.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/kbuild.sh
. "$TOP/scripts/kbuild.sh"

kernel=${2:-$DEFAULT_KERNEL}
dir=$(kernel_dir "$1" "$kernel")
kbuild_select "$kernel" "$(variant_dir "$1")/linux" "$dir"
# Programs of the tests and of the benchmark are built against the exported headers.
case $1-$kernel in
*-kasan | *-kcsan | base-bench) headers=() ;;
*) headers=(headers) ;;
esac
step "${dir##*/}-$1" kbuild_image "${headers[@]}"
