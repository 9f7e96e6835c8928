#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unpack Debian's own kernel where "vm.sh -K debian" finds it. Unlike ours it has BTF, so the
# tests can run the BPF program of the recorder on it. Nothing is installed.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

dir=$(kernel_dir ours debian)

unpack() {
	local package

	mkdir -p "$dir/arch/x86/boot"
	cd "$dir"
	[ "$(id -u)" != 0 ] || apt-get update
	package=$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/.*Depends: \(linux-image-.*\)/\1/p')
	apt-get download "$package"
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards './boot/vmlinuz-*' >image
	mv image arch/x86/boot/bzImage
	rm ./*.deb
}

[ -s "$dir/arch/x86/boot/bzImage" ] || step debian-kernel unpack
