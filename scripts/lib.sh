# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paths and helpers that the other scripts share.
set -euo pipefail

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BASE=${BASE:-6.12}
# What both bases use is in $COMMON, and what is built from this base is in $BUILD.
COMMON=$TOP/build
[ "$BASE" = 6.12 ] && BUILD=$COMMON || BUILD=$COMMON/$BASE
JOBS=${JOBS:-$(nproc)}
# Debian's programs come first: only its Python sees its modules.
PATH=/usr/bin:$PATH
PYTHON=/usr/bin/python3
export TOP BASE BUILD JOBS PYTHON

# The base and the patched build have the same layout and share what is equal.
export CCACHE_DIR=${CCACHE_DIR:-$COMMON/ccache} CCACHE_BASEDIR=$BUILD CCACHE_NOHASHDIR=1
# perf's build gives the compiler each object's whole path, which fixdep has no use for.
export CCACHE_DEPEND=1 CCACHE_IGNOREOPTIONS='-Wp,-MT,*'
# Our own command line, LINUX= or DESTDIR=, is not meant for kbuild.
export GUEST_ARCH=${ARCH:-${GUEST_ARCH:-x86}}
unset MAKEFLAGS MAKELEVEL MFLAGS ARCH

die() {
	echo "error: $*" >&2
	exit 1
}

[[ $BASE == 6.12 || $BASE == 7.3 ]] || die "BASE=$BASE is not a base of the series: use 6.12 or 7.3"

case $GUEST_ARCH in
x86 | x86_64) GUEST_ARCH=x86 DEFAULT_KERNEL=test ;;
arm64) DEFAULT_KERNEL=arm64 ;;
*) die "ARCH=$GUEST_ARCH has no VM: use x86 or arm64" ;;
esac
export DEFAULT_KERNEL

# variant_dir ours|base: where that variant's source and output are.
variant_dir() {
	case $1 in
	ours) echo "$BUILD" ;;
	base) echo "$BUILD/base" ;;
	*) die "unknown variant '$1': use ours or base" ;;
	esac
}

# kernel_dir ours|base KERNEL: where that kernel of kbuild.sh is built.
kernel_dir() {
	local dir

	dir=$(variant_dir "$1") || exit
	[ "$2" = test ] && echo "$dir/kernel" || echo "$dir/kernel-$2"
}

# step NAME COMMAND...: run it into build/log/NAME.log and show its progress.
step() {
	local name=$1 log=$BUILD/log/$1.log start=$SECONDS shown=0 pid
	shift
	mkdir -p "$BUILD/log"
	"$@" >"$log" 2>&1 </dev/null &
	pid=$!
	# A background job ignores Ctrl-C, so pass it on.
	# shellcheck disable=SC2064
	trap "pkill -TERM -P $pid; kill $pid 2>/dev/null; exit 130" INT TERM
	while kill -0 $pid 2>/dev/null; do
		sleep 0.1
		if ((SECONDS - start >= shown + 20)); then
			shown=$((SECONDS - start))
			printf '  %-14s %4d s  %.56s\n' "$name" $shown "$(tail -n 1 "$log")" >&2
		fi
	done
	trap - INT TERM
	if ! wait $pid; then
		tail -n 30 "$log" >&2
		die "step '$name' failed; its log is $log"
	fi
	printf '  %-14s %4d s  done\n' "$name" $((SECONDS - start)) >&2
}
