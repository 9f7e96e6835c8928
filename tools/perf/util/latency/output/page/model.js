// SPDX-License-Identifier: GPL-2.0
/*
 * The data, as timeline-html.c prints it: a list of the lanes, and then one object with the
 * rest. Times are nanoseconds from the origin; a bound of null is unknown.
 *
 * stacks:	[function, outermost frame, ...]
 * wall:	[first, last, "first_ns", "last_ns", offset_s, bound]
 * breaks:	[first, last, text, is_minor]
 * gaps:	[first, last]
 * pieces:	[since the last one, length, state, stack, samples, waker, its tid, its stack]
 * events:	[time, event, stack]
 * entries:	[start, length or -1, name, text, source, line, bound]
 *
 * An item has a kind, a start and an end. A row is items in order, of which none overlap.
 */
"use strict";
/* global d3, printable */
/* exported DATA, NAMES, STACKS, LANES, BREAKS, GAPS, STATES, RUNNING, RUNNABLE, UNKNOWN */
/* exported firstFrom, itemsIn */

const PARTS = JSON.parse(document.getElementById("data").textContent);
const DATA = { ...PARTS.pop(), lanes: PARTS };
const NAMES = DATA.names.map(printable);
const STACKS = DATA.stacks.map(([own, ...frames]) => ({ own, frames }));
const BREAKS = DATA.breaks.map(([start, end, name, isMinor]) =>
	({ kind: "clock break", start, end, name, isMinor })).sort((a, b) => a.start - b.start);
const GAPS = DATA.gaps.map(([start, end]) => ({ start, end })).filter(gap => gap.start < gap.end);

/* enum thread_state */
const [RUNNING, BLOCKED, RUNNABLE, UNKNOWN] = [0, 1, 2, 3];
const STATES = [
	{ name: "running", colour: "#2e9e5b" },
	{ name: "blocked", colour: "#9db1cf" },
	{ name: "runnable", colour: "#f0a020" },
	{ name: "unknown", colour: "#e4e7ec" },
];

/* The index of the first item of @row that ends at @time or later. */
const firstFrom = d3.bisector(item => item.end).left;

function* itemsIn(row, start, end) {
	for (let i = firstFrom(row, start); i < row.length && row[i].start <= end; i++)
		yield row[i];
}

/* Put each span in the first row that is free, so that an inner one is below its outer one. */
function packRows(spans) {
	const rows = [];

	for (const span of spans) {
		const row = rows.find(other => other.at(-1).end <= span.start);

		if (row)
			row.push(span);
		else
			rows.push([span]);
	}
	return rows;
}

class Lane {
	constructor({ pid, tid, name, pieces, events, entries }) {
		const lane = this;
		let end = 0;

		Object.assign(this, { pid, tid, name });
		this.title = (NAMES[name] || "thread") + (tid > 0 ? ` ${tid}` : "");
		this.pieces = pieces.map(([since, length, state, stack, samples, ...waker]) => {
			const start = end + since;

			end = start + length;
			return {
				kind: "state", lane, start, end, state, stack, samples,
				waker: waker.length ? { name: waker[0], tid: waker[1], stack: waker[2] } : null,
			};
		});
		this.events = events.map(([time, event, stack]) =>
			({ kind: "sample", lane, start: time, end: time, name: event, stack }));
		this.entries = entries.map(([start, length, label, text, source, line, bound]) => ({
			kind: length < 0 ? "line" : "span", lane, start, end: start + Math.max(length, 0),
			name: label, text, source, line, bound: bound ?? Infinity,
		}));

		this.lines = this.entries.filter(entry => entry.kind === "line");
		this.spans = this.entries.filter(entry => entry.kind === "span");
		this.spanRows = packRows(this.spans);
		this.byState = STATES.map((_, state) => this.pieces.filter(p => p.state === state));
		this.runningNs = d3.sum(this.byState[RUNNING], piece => piece.end - piece.start);
		this.start = d3.min([this.pieces, this.events, this.entries], row => row[0]?.start);
		this.end = d3.max([this.pieces, this.events, this.entries].flat(), item => item.end);
		this.depth = d3.max(this.pieces, piece => STACKS[piece.stack].frames.length) ?? 0;
	}

	/* One row: the program's own function that the thread was in. */
	get functionRow() {
		if (this.ownRow)
			return this.ownRow;

		this.ownRow = [];
		for (const piece of this.pieces.filter(p => p.stack)) {
			const name = STACKS[piece.stack].own, last = this.ownRow.at(-1);
			const waits = piece.state === BLOCKED;

			if (last?.end === piece.start && last.name === name && last.waits === waits)
				last.end = piece.end;
			else
				this.ownRow.push({
					kind: "function", lane: this, start: piece.start, end: piece.end,
					name, waits,
				});
		}
		return this.ownRow;
	}

	/* A row for each depth of the stacks. A frame goes on for as long as its callers do. */
	get frameRows() {
		if (this.stackRows)
			return this.stackRows;

		this.stackRows = d3.range(this.depth).map(() => []);
		for (const { start, end, stack } of this.pieces) {
			let goesOn = true;

			STACKS[stack].frames.forEach((name, depth) => {
				const row = this.stackRows[depth], last = row.at(-1);

				goesOn &&= last?.end === start && last.name === name;
				if (goesOn)
					last.end = end;
				else
					row.push({ kind: "frame", lane: this, start, end, name });
			});
		}
		return this.stackRows;
	}

	/*
	 * The time from @start to @end by state, and by cause, the longest first. A cause
	 * is a state and a stack; but a stack is no reason to have to wait for a CPU.
	 */
	split(start, end) {
		const ns = STATES.map(() => 0), causes = new Map();

		for (const piece of itemsIn(this.pieces, start, end)) {
			const overlap = Math.min(piece.end, end) - Math.max(piece.start, start);
			const key = piece.state === RUNNABLE ? -1 : piece.stack * STATES.length + piece.state;
			const cause = causes.get(key) ?? { ns: 0, nr: 0, longestNs: 0 };

			if (overlap <= 0)
				continue;
			ns[piece.state] += overlap;
			cause.ns += overlap;
			cause.nr += piece.state === RUNNING ?
				piece.samples * overlap / (piece.end - piece.start) : 1;
			if (overlap > cause.longestNs)
				Object.assign(cause, { longestNs: overlap, longest: piece });
			causes.set(key, cause);
		}
		ns[UNKNOWN] = end - start - d3.sum(ns);
		return { ns, causes: d3.sort(causes.values(), cause => -cause.ns) };
	}
}

/* Logs first, then the processes that have spans or lines, then the busiest. */
const LANES = d3.sort(d3.group(DATA.lanes.map(lane => new Lane(lane)), lane => lane.pid).values(),
	lanes => lanes[0].pid > 0,
	lanes => !lanes.some(lane => lane.entries.length),
	lanes => -d3.sum(lanes, lane => lane.runningNs)).flat();

delete DATA.lanes;
