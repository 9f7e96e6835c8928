#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Make $BUILD/linux, a git tree of the base with the series on top, and
# $BUILD/base/linux, the base alone. LINUX= names a tree to use as the base.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

# Debian 12 has a package of 6.12. setup.sh only unpacks that of the other base.
[ "$BASE" = 6.12 ] && TARBALL=/usr/src || TARBALL=$BUILD
TARBALL+=/linux-source-$BASE.tar.xz
tree=$BUILD/linux
base=$BUILD/base/linux

unpack() {
	rm -rf "$base" "$tree"
	mkdir -p "$base"
	if [ -z "${LINUX:-}" ]; then
		tar -C "$base" --strip-components=1 -I 'xz -T0' -xf "$TARBALL"
	elif [ -e "$LINUX/.git" ]; then
		git -C "$LINUX" archive HEAD | tar -C "$base" -xf -
	else
		cp -a "$LINUX/." "$base"
	fi
	cp -a --reflink=auto "$base" "$tree"
	cd "$tree"
	git init -q -b series
	git config core.compression 0
	git config gc.auto 0
	git -c core.bigFileThreshold=1 add -f -A
	git -c user.name=base -c user.email=base@localhost commit -q -m "Linux $(make -s kernelversion)"
	git tag base
}

if [ -n "${LINUX:-}" ]; then
	version=$(make -s -C "$LINUX" kernelversion 2>/dev/null) ||
		die "LINUX=$LINUX is not a kernel source tree"
	[[ $version == "$BASE".* ]] ||
		die "LINUX=$LINUX is Linux $version; the series needs 6.12.y, or 7.3.y with BASE=7.3"
	origin=$(realpath "$LINUX")
else
	origin=$TARBALL
fi

if [ ! -e "$tree/.git/origin" ]; then
	[ -e "$origin" ] || die "$origin is missing: run 'make setup', or name a tree with LINUX="
	step unpack unpack
	echo "$origin" >"$tree/.git/origin"
elif [ -n "${LINUX:-}" ] && [ "$(cat "$tree/.git/origin")" != "$origin" ]; then
	die "$BUILD was made from $(cat "$tree/.git/origin"): run 'make clean' to change the base"
fi

$PYTHON "$TOP/scripts/series.py" apply "$BASE" "$tree"
