// SPDX-License-Identifier: GPL-2.0
/* Reading what packed.c writes. */
"use strict";
/* global printable */
/* exported Reader, unpack */

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

class Reader {
	constructor(bytes, at = 0) {
		this.bytes = bytes;
		this.at = at;
	}

	number() {
		const first = this.bytes[this.at++];
		let value = first >> 1 & 63;

		for (let byte = first, scale = 64; byte > 127; scale *= 128) {
			byte = this.bytes[this.at++];
			value += (byte & 127) * scale;
		}
		return first & 1 ? -value - 1 : value;
	}

	flag() {
		return this.number() !== 0;
	}

	/* By default, its length comes first. */
	text(length = this.number()) {
		return printable(UTF8.decode(this.bytes.subarray(this.at, this.at += length)));
	}

	/* The results of @nr calls of @read. By default, that number comes first. */
	list(read, nr = this.number()) {
		const items = [];

		while (items.length < nr)
			items.push(read(items.length));
		return items;
	}

	/* The same, for all that is left. */
	rest(read) {
		const items = [];

		while (this.at < this.bytes.length)
			items.push(read(items.length));
		return items;
	}
}

async function unpack(base64) {
	const bytes = Uint8Array.fromBase64?.(base64) ??
		Uint8Array.from(atob(base64), character => character.charCodeAt(0));
	const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));

	return new Reader(new Uint8Array(await new Response(stream).arrayBuffer()));
}
