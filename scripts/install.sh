#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install perf, its man pages and its shell completion below $DESTDIR$PREFIX.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

prefix=${PREFIX:-/usr/local}
root=${DESTDIR:-}$prefix
source=$BUILD/linux/tools/perf

if ! mkdir -p "$root/bin" 2>/dev/null || [ ! -w "$root/bin" ]; then
	die "cannot write to $root: use sudo, or PREFIX=\$HOME/.local"
fi

mkdir -p "$BUILD/man"
step man-pages make -C "$source/Documentation" -j"$JOBS" O="$BUILD/man" OUTPUT="$BUILD/man/" man

# The prefix is compiled in.
"$TOP/scripts/perf.sh" ours prefix="$prefix" DESTDIR="${DESTDIR:-}" sysconfdir="$prefix/etc" install-tools
install -D -m 644 -t "$root/share/man/man1" "$BUILD"/man/perf*.1
install -D -m 644 "$source/perf-completion.sh" "$root/share/bash-completion/completions/perf"
rm "$root/etc/bash_completion.d/perf"
rmdir --ignore-fail-on-non-empty "$root/etc/bash_completion.d" "$root/etc"
echo "  installed $root/bin/perf" >&2
