#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fetch what the timeline page is built on, and print the argument that tells make where it is.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

VERSION=7.9.2
SHA256=f0c1d2c2479907a6e3265370d0fd715f7aef0f561cdd2b415df385ba7df9d1aa
dir=$COMMON/web/d3-$VERSION

if [ ! -d "$dir" ]; then
	mkdir -p "$COMMON/web" "$BUILD/log"
	work=$(mktemp -d "$dir.XXXXXX")
	trap 'rm -rf "$work"' EXIT

	# All else in perf works without it, so a machine with no network can still build.
	if ! "$TOP/scripts/setup.sh" npm >&2 ||
		! (cd "$work" && npm pack --ignore-scripts --fetch-retries=1 --fetch-timeout=30000 \
			"d3@$VERSION") >"$BUILD/log/web.log" 2>&1; then
		echo "warning: npm could not fetch d3@$VERSION (see $BUILD/log/web.log)," \
			"so 'perf clocks timeline' will write no HTML" >&2
		exit 0
	fi

	sha256sum --status -c <<<"$SHA256  $work/d3-$VERSION.tgz" ||
		die "the d3@$VERSION that npm fetched does not have the checksum in scripts/web.sh"
	tar -C "$work" --no-same-owner -xzf "$work/d3-$VERSION.tgz" package/LICENSE package/dist/d3.min.js
	# Another build may have been quicker.
	mv -T "$work/package" "$dir" 2>/dev/null || [ -d "$dir" ]
fi

echo "D3_DIR=$dir"
