#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Export each series for git am and git send-email, to a folder of $BUILD/series/.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

cd "$BUILD/linux"
rm -rf "$BUILD/series"
start=base

for letter in "$TOP"/patches/*/cover-letter; do
	name=$(basename "$(dirname "$letter")")
	end=refs/series/end/$name out=$BUILD/series/$name
	count=$(git rev-list --count "$start..$end")
	((count)) || continue

	# git takes the text of a cover letter from the description of a branch.
	git branch -f "export-$name" "$end"
	git -c user.name="$(git log -1 --format=%an)" -c user.email="$(git log -1 --format=%ae)" \
		-c "branch.export-$name.description=$(cat "$letter")" format-patch -q --no-signature \
		--cover-letter --cover-from-description=subject -o "$out" "$start..export-$name"
	git branch -q -D "export-$name"
	# The cover letter stands apart, so that "git am *.patch" takes just the patches.
	mv "$out/0000-cover-letter.patch" "$out/0000-cover-letter.txt"
	echo "  series: $count patches in $out" >&2
	start=$end
done
