#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Export the series for git am and git send-email, to build/series/.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

out=$BUILD/series
cd "$BUILD/linux"
rm -rf "$out"

# The cover letter stands apart, so that "git am *.patch" takes just the patches.
git -c user.name="$(git log -1 --format=%an)" -c user.email="$(git log -1 --format=%ae)" \
	-c branch.series.description="$(cat "$TOP/patches/cover-letter")" \
	format-patch -q --no-signature --cover-letter --cover-from-description=subject -o "$out" base
mv "$out/0000-cover-letter.patch" "$out/0000-cover-letter.txt"
echo "  series: $(git rev-list --count base..) patches in $out" >&2
