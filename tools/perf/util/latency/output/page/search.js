// SPDX-License-Identifier: GPL-2.0
/* What has a piece of text in it, in any case. */
"use strict";
/* global d3, BLOCKED, BREAKS, DATA, LANES, STACKS, itemsIn, textOf, textEnds */
/* exported Search, callsOf, longestFirst */

let lowerCaseTexts;

function longestFirst(items) {
	return items.sort((a, b) => b.end - b.start - (a.end - a.start) || a.start - b.start);
}

/*
 * Each stretch that @lane spent in or below a function. @depthsOf gives the depths of those that
 * count in a stack. A call goes on while the thread is preempted, or runs between two samples.
 */
function callsOf(lane, depthsOf) {
	const calls = [];
	let open = [], lastEnd;

	for (const { start, end, stack, state } of lane.pieces) {
		if (start !== lastEnd || (!stack && state === BLOCKED))
			open = [];
		lastEnd = end;
		if (!stack)
			continue;

		open = depthsOf(stack).map(depth => {
			const name = STACKS[stack].frames[depth];
			const call = open.find(other => other.name === name) ??
				calls[calls.push({ kind: "frame", lane, start, end, name, depth }) - 1];

			call.end = end;
			return call;
		});
	}
	return calls;
}

class Search {
	constructor(query) {
		const wanted = query.toLowerCase(), has = text => text.toLowerCase().includes(wanted);

		lowerCaseTexts ??= textEnds.map((_, number) => textOf(number).toLowerCase());
		this.query = query;
		this.inText = lowerCaseTexts.map(text => text.includes(wanted));
		/* By stack: the depth of each function that matches, at its outermost call. */
		this.depths = STACKS.map(({ frames }) => d3.range(frames.length).filter(depth =>
			this.inText[frames[depth]] && frames.indexOf(frames[depth]) === depth));
		this.rows = new Map();

		const isInStacks = this.depths.some(depths => depths.length);

		this.results = longestFirst([
			...BREAKS.filter(item => has(item.title)),
			...LANES.flatMap(lane => [
				...this.within(lane.entries), ...(lane.nrEvents ? this.within(lane.events) : []),
				...(isInStacks ? callsOf(lane, stack => this.depths[stack]) : []),
			]),
		]).concat(LANES.filter(lane => has(lane.title)).map(lane => ({
			kind: "thread", lane, start: Math.max(lane.start, 0),
			end: Math.min(lane.end, DATA.length),
		})));
	}

	matches(item) {
		if (item.kind === "function")
			return d3.some(itemsIn(item.lane.pieces, item.start + 1, item.end - 1),
				piece => this.depths[piece.stack].length);
		return this.inText[item.name] || this.inText[item.text] || this.depths[item.stack]?.length;
	}

	/* The items of @row that match. */
	within(row) {
		if (!this.rows.has(row))
			this.rows.set(row, row.filter(item => this.matches(item)));
		return this.rows.get(row);
	}
}
