// SPDX-License-Identifier: GPL-2.0
/* What has a piece of text in it, in any case. */
"use strict";
/* global d3, BREAKS, DATA, LANES, NAMES, STACKS, itemsIn */
/* exported Search, longestFirst */

function longestFirst(items) {
	return d3.sort(items, (a, b) => b.end - b.start - (a.end - a.start) || a.start - b.start);
}

class Search {
	constructor(query) {
		const wanted = query.toLowerCase();

		this.inName = NAMES.map(name => name.toLowerCase().includes(wanted));
		/* By stack: the outermost frame that matches, or 0. */
		this.inStack = STACKS.map(({ frames }) => frames.find(name => this.inName[name]) ?? 0);
		this.rows = new Map();
		this.results = longestFirst([
			...BREAKS.filter(item => this.matches(item)),
			...LANES.flatMap(lane => [
				...this.within(lane.entries), ...this.within(lane.events), ...this.calls(lane),
			]),
		]).concat(LANES.filter(lane => lane.title.toLowerCase().includes(wanted))
			.map(lane => ({ kind: "thread", lane, name: lane.name, start: 0, end: DATA.length })));
	}

	matches(item) {
		if (item.kind === "function")
			return d3.some(itemsIn(item.lane.pieces, item.start + 1, item.end - 1),
				piece => this.inStack[piece.stack]);
		return this.inName[item.name] || this.inName[item.text] || this.inStack[item.stack];
	}

	/* The items of @row that match. */
	within(row) {
		if (!this.rows.has(row))
			this.rows.set(row, row.filter(item => this.matches(item)));
		return this.rows.get(row);
	}

	/* Each stretch of time that @lane spent in or below a function that matches. */
	calls(lane) {
		const calls = [];

		for (const { start, end, stack } of this.within(lane.pieces)) {
			const name = this.inStack[stack], last = calls.at(-1);

			if (last?.end === start && last.name === name)
				last.end = end;
			else
				calls.push({ kind: "frame", lane, start, end, name });
		}
		return calls;
	}
}
