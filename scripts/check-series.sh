#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# check-series.sh [kernel] [tools] [configs] [docs]: check that the exported
# series is fit to post (default: all four).
#
#   kernel   link a kernel after each patch that changes it
#   tools    build perf or the selftests after each patch that changes them
#   configs  link a kernel for PREEMPT_RT, for UP i386 without time namespaces, and for s390
#   docs     build our pages with Sphinx and asciidoc
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/kbuild.sh
. "$TOP/scripts/kbuild.sh"

work=$BUILD/check
tree=$work/linux

in_tree() {
	git -C "$tree" -c user.name=check -c user.email=check@localhost "$@"
}

# Apply the series as a maintainer would. Leaves its commits in $commits.
apply_series() {
	[ -d "$tree" ] || git clone -q --shared --no-checkout "$BUILD/linux" "$tree"
	in_tree am --quit 2>/dev/null || true
	in_tree checkout -q -f --detach base
	for series in "$BUILD"/series/*/; do
		in_tree am -q "$series"*.patch
	done
	mapfile -t commits < <(in_tree rev-list --reverse base..)
}

# each_patch NAME FUNCTION PATHSPEC...: run FUNCTION at each patch that changes those paths.
# What has passed once is not built again.
each_patch() {
	local name=$1 build=$2 number=0 commit stamp
	shift 2

	for commit in "${commits[@]}"; do
		number=$((number + 1))
		in_tree diff --quiet "$commit^" "$commit" -- "$@" && continue
		stamp=$work/passed/$name-$(in_tree diff --raw --no-abbrev base "$commit" -- "$@" | cksum | tr ' ' -)
		[ ! -e "$stamp" ] || continue
		in_tree checkout -q --detach "$commit"
		step "$name-patch-$number" "$build"
		touch "$stamp"
	done
	in_tree checkout -q --detach "${commits[-1]}"
}

build_arm64() {
	kbuild_configure
	kmake kernel/time/sched_clock.o arch/arm64/kernel/perf_clocks.o
}

check_kernel() {
	kbuild_select rt "$tree" "$work/kernel-rt"
	each_patch kernel kbuild_image :!tools :!Documentation :!arch/arm64 :!MAINTAINERS
	kbuild_select aarch64 "$tree" "$work/kernel-arm64"
	each_patch arm64 build_arm64 arch/arm64
}

# The other builds of perf are optimised, and give the warnings that depend on that.
build_perf() {
	"$TOP/scripts/perf.sh" check EXTRA_CFLAGS="-g0 -O0" "$work/perf/perf"
}

build_selftests() {
	mkdir -p "$work/selftests"
	kmake headers
	make -B -C "$tree/tools/testing/selftests/perf_events" OUTPUT="$work/selftests" \
		KHDR_INCLUDES="-isystem $out/usr/include"
}

check_tools() {
	each_patch perf build_perf tools :!tools/testing :!tools/perf/Documentation
	kbuild_select rt "$tree" "$work/kernel-rt"
	each_patch selftests build_selftests tools/testing
}

# Kconfig drops an option without a word, and the check would then prove nothing.
build_with() {
	local option

	kbuild_configure
	for option; do
		case $option in
		!*) ! grep -q "^CONFIG_${option#!}=y" "$out/.config" ;;
		*) grep -q "^CONFIG_$option=y" "$out/.config" ;;
		esac || die "the configuration lacks $option"
	done
	kmake "$image"
}

check_configs() {
	local name options

	while read -r name options; do
		kbuild_select "$name" "$tree" "$work/kernel-$name"
		# shellcheck disable=SC2086
		step "config-$name" build_with PERF_EVENTS TIME_KUNIT_TEST $options
	done <<-EOF
		rt X86_64 SMP PREEMPT_RT TIME_NS
		i386 X86_32 CPU_SUP_INTEL !SMP !TIME_NS
		s390 CPU_BIG_ENDIAN
	EOF
}

# Sphinx takes many minutes for all pages, so it gets only those that we add. The kernel's
# extensions want them somewhere below Documentation/.
build_sphinx() {
	local page pages=$tree/Documentation/our-pages

	rm -rf "$pages" "$work/sphinx"
	mkdir -p "$pages"
	for page in $(in_tree diff --name-only --diff-filter=A base -- 'Documentation/*.rst'); do
		grep -qw "$(basename "$page" .rst)" "$tree/$(dirname "$page")/index.rst" ||
			die "$page is in no index"
		cp "$tree/$page" "$pages"
	done
	printf 'Pages\n=====\n\n.. toctree::\n   :glob:\n\n   *\n' >"$pages/index.rst"
	srctree=$tree $PYTHON -m sphinx -W -b html -c "$tree/Documentation" "$pages" "$work/sphinx"
}

build_man() {
	local pages

	mapfile -t pages < <(in_tree diff --name-only base -- 'tools/perf/Documentation/perf-*.txt' |
		sed "s|.*/\(.*\).txt|$work/man/\1.1|")
	rm -rf "$work/man"
	mkdir "$work/man"
	make -C "$tree/tools/perf/Documentation" -j"$JOBS" OUTPUT="$work/man/" "${pages[@]}" 2>&1 |
		tee "$work/man/log"
	! grep -i 'warning\|error' "$work/man/log"
}

check_docs() {
	step sphinx build_sphinx
	step asciidoc build_man
}

[ $# -gt 0 ] || set -- kernel tools configs docs
for part; do
	[ "$(type -t "check_$part")" = function ] || die "unknown part '$part': see the top of $0"
done

mkdir -p "$work/passed"
apply_series
for part; do
	"check_$part"
done
echo "The series of ${#commits[@]} patches passed: $*"
