#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Package the perf that is built. It goes below /usr/lib/perf-clocks, and its
# command is perf-clocks, so that no file is also one of the distribution's perf.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

NAME=perf-clocks
stage=$BUILD/deb
root=$stage/root
private=$root/usr/lib/$NAME
share=$root/usr/share

umask 022
rm -rf "$stage" "$BUILD/$NAME"_*.deb
DESTDIR=$root PREFIX=/usr/lib/$NAME "$TOP/scripts/install.sh"
rm -f "$private/bin/trace"
strip "$private/bin/perf"
mkdir -p "$root/DEBIAN" "$root/usr/bin" "$share"/{man/man1,bash-completion/completions}

# perf would take the name perf-clocks for "perf clocks", so a link will not do.
cat >"$root/usr/bin/$NAME" <<EOF
#!/bin/sh
home=\$(dirname "\$(readlink -f "\$0")")/../lib/$NAME
exec "\$home/bin/perf" "\$@"
EOF
chmod +x "$root/usr/bin/$NAME"

gzip -9n <"$private/share/man/man1/perf-clocks.1" >"$share/man/man1/$NAME.1.gz"
sed -E "s/\b(_+perf)/\1_clocks/g; s/(_perf_clocks|type) perf\b/\1 $NAME/" \
	"$private/share/bash-completion/completions/perf" >"$share/bash-completion/completions/$NAME"
install -D -m 644 -t "$root/usr/include/perf" "$private/include/perf/perf_marker.h"
install -D -m 644 -t "$root/usr/lib/systemd/system" "$TOP/scripts/$NAME-watch.service"
install -D -m 644 "$TOP/LICENSE" "$share/doc/$NAME/copyright"
for notice in "$BUILD"/web/d3-*/LICENSE; do
	[ ! -e "$notice" ] ||
		printf '\nThe timeline page embeds D3:\n\n%s\n' "$(cat "$notice")" >>"$share/doc/$NAME/copyright"
done

# The package never enables its service, but one that the user has enabled must not outlive it.
cat >"$root/DEBIAN/prerm" <<EOF
#!/bin/sh
if [ "\$1" = remove ] && [ -z "\$DPKG_ROOT" ] && [ -d /run/systemd/system ]; then
	systemctl --quiet disable --now $NAME-watch.service || true
fi
EOF
chmod +x "$root/DEBIAN/prerm"

# dpkg-shlibdeps wants to be in a source package.
mkdir "$stage/debian"
touch "$stage/debian/control"
depends=$(cd "$stage" && dpkg-shlibdeps -O "$private/bin/perf" 2>/dev/null)

version=$(make -s -C "$BUILD/linux" kernelversion)+$(git -C "$TOP" rev-list --count HEAD)
cat >"$root/DEBIAN/control" <<EOF
Package: $NAME
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $(git -C "$BUILD/linux" log -1 --format='%an <%ae>')
Depends: ${depends#shlibs:Depends=}
Recommends: man-db
Suggests: bash-completion, libc6-dbg
Installed-Size: $(du -sk "$root" | cut -f 1)
Section: devel
Priority: optional
Description: perf that puts samples on any clock, with an error bound
 The whole of perf, as the command $NAME. It works on any kernel.
 "$NAME help record" shows its own man pages.
EOF

dpkg-deb --root-owner-group -Zgzip -b "$root" "$BUILD" >/dev/null
echo "  packaged $(echo "$BUILD/$NAME"_*.deb)" >&2
