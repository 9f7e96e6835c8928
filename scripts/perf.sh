#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf.sh ours|base|arm64|check|bare [MAKE ARGUMENTS]: build perf, and leave it in bin/.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

variant=$1
shift
case $variant in
arm64 | check | bare) dir=$BUILD/$variant ;;
*) dir=$(variant_dir "$variant") ;;
esac
[ "$variant" = arm64 ] && tree=$BUILD/linux || tree=$dir/linux
out=${PERF_OUT:-$dir/perf}

# Name every optional library, so that the result does not depend on what else
# is installed.
options=(
	PYTHON="$PYTHON" prefix=/usr/local
	NO_LIBPERL=1 NO_JVMTI=1 NO_LIBNUMA=1 NO_LIBCRYPTO=1 NO_LIBPFM4=1
	NO_LIBBABELTRACE=1 NO_CAPSTONE=1 NO_LIBLLVM=1 NO_LIBDEBUGINFOD=1 NO_SDT=1
	NO_LIBAUDIT=1 NO_LIBUNWIND=1 NO_SHELLCHECK=1 NO_PERF_READ_VDSO32=1 NO_PERF_READ_VDSOX32=1
)
# The perf of 7.3 is built for its tests. They need no vendor's event names, which take minutes.
[ "$BASE" = 6.12 ] || options+=(NO_BABELTRACE2=1 NO_RUST=1 NO_JEVENTS=1)
native=(CC="ccache gcc" CORESIGHT=1)
# Only the latency half needs BPF.
[[ $BASE == 6.12 && $variant != bare && $variant != arm64 ]] || options+=(NO_LIBBPF=1)

case $variant in
ours)
	web=$([ "$BASE" != 6.12 ] || "$TOP/scripts/web.sh")
	options+=("${native[@]}" EXTRA_CFLAGS=-g1 ${web:+"$web"})
	;;
base)
	# It has warnings of its own.
	options+=("${native[@]}" EXTRA_CFLAGS=-g1 WERROR=0)
	;;
check)
	# check-series.sh builds it dozens of times.
	options+=("${native[@]}" EXTRA_CFLAGS=-g0 DEBUG=1 NO_JEVENTS=1)
	;;
bare)
	# The tests build the clocks alone with this: as few libraries as can be, and quickly.
	options+=(CC="ccache gcc" EXTRA_CFLAGS="-g0 -O0" DEBUG=1 NO_JEVENTS=1 NO_LIBPYTHON=1 NO_SLANG=1
		NO_LIBELF=1 NO_LIBTRACEEVENT=1 NO_LIBJSON_C=1 NO_LIBZSTD=1 NO_LZMA=1 NO_ZLIB=1
		NO_DEMANGLE=1 NO_AUXTRACE=1 DLFILTERS=)
	;;
arm64)
	# It records in a VM that has nothing else.
	usr=$dir/root/usr
	export PKG_CONFIG_LIBDIR=$usr/lib/aarch64-linux-gnu/pkgconfig PKG_CONFIG_SYSROOT_DIR=$dir/root
	options+=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- CC="ccache aarch64-linux-gnu-gcc"
		EXTRA_CFLAGS="-g0 -isystem $usr/include" LDFLAGS="-static -L$usr/lib/aarch64-linux-gnu"
		PKG_CONFIG=pkg-config NO_LIBPYTHON=1 NO_SLANG=1 NO_DWARF=1 NO_LZMA=1
		NO_LIBCAP=1 NO_DEMANGLE=1 NO_JEVENTS=1 DLFILTERS=)
	;;
esac

build() {
	mkdir -p "$out" "$dir/bin"
	make -C "$tree/tools/perf" -f Makefile.perf O="$out" -j"$JOBS" "${options[@]}" "$@"
	[ $# -gt 0 ] || cp -u --remove-destination "$out/perf" "$dir/bin/perf"
}

step "perf-$variant" build "$@"
