// SPDX-License-Identifier: GPL-2.0
/*
 * The data of timeline-html.c. Times are nanoseconds from the origin, and texts and stacks are
 * known by number. To open quickly, a text or the pieces of a lane are read when first used.
 *
 * An item has a kind, a start and an end. A row is items in order, of which none overlap.
 */
"use strict";
/* global d3, Reader, byId, printable, unpack */
/* exported DATA, PACKED, STACKS, THREADS, LANES, SPANS, GAPS, RUNNING, BLOCKED, RUNNABLE */
/* exported UNKNOWN, firstFrom, itemsIn, loadModel, readWake, textOf, textEnds */

const { about: DATA, ...PACKED } = JSON.parse(byId("data").firstChild.data);
const GAPS = DATA.gaps.map(([start, end]) => ({ start, end }));
const [RUNNING, BLOCKED, RUNNABLE, UNKNOWN] = [0, 1, 2, 3];

/* These are empty until loadModel() is done. THREADS also has those that are not shown. */
let STACKS = [], THREADS = [], LANES = [], SPANS = [];
let textBytes, pieceBytes;
const texts = [], textEnds = [], textLengths = [];

function textOf(number) {
	return texts[number] ??=
		new Reader(textBytes, textEnds[number] - textLengths[number]).text(textLengths[number]);
}

/* The index of the first item of @row that ends at @time or later. */
const firstFrom = d3.bisector(item => item.end).left;

function* itemsIn(row, start, end) {
	for (let i = firstFrom(row, start); i < row.length && row[i].start <= end; i++)
		yield row[i];
}

function readWake(from) {
	return { name: from.number(), lane: THREADS[from.number()], stack: from.number() };
}

class Lane {
	/* Each lane has a place in THREADS, which is its @number. */
	constructor(number) {
		Object.assign(this, { number, lines: [], spanRows: [] });
		Object.assign(this, { nrPieces: 0, nrEvents: 0, nrSums: 0 });
	}

	read(from) {
		for (const key of ["pid", "tid", "name", "start", "end", "runningNs", "depth", "parent",
			"born", "offset", "nrPieces", "nrEvents", "nrSums", "isOutsider"])
			this[key] = from.number();
		this.comm = textOf(this.name) || "thread";
		this.title = this.comm + (this.tid > 0 ? ` ${this.tid}` : "");

		let start = 0;

		this.entries = from.list(() => this.addEntry(from, start += from.number()));
		return this;
	}

	/* A span goes into the first row that is free, so an inner one is below its outer one. */
	addEntry(from, start) {
		const end = start + from.number(), rank = from.number();
		const entry = {
			kind: rank < 0 ? "line" : "span", lane: this, start, end, name: from.number(),
			text: from.number(), group: from.number(), source: from.number(), line: from.number(),
			bound: from.number(), index: rank < 0 ? this.lines.length : rank, row: 0,
		};

		if (entry.bound < 0)
			entry.bound = Infinity;
		if (start < this.start)
			this.start = start;
		if (end > this.end)
			this.end = end;
		if (rank < 0) {
			this.lines.push(entry);
			return entry;
		}

		while (this.spanRows[entry.row]?.at(-1).end > start)
			entry.row++;
		(this.spanRows[entry.row] ??= []).push(entry);
		return entry;
	}

	/*
	 * A wait that a thread ended is followed from @since, when it was first tried. A piece whose
	 * state is unknown is the period of a sample, which may lie in one of the sums.
	 */
	get schedule() {
		if (this.decoded)
			return this.decoded;

		const from = new Reader(pieceBytes, this.offset), lane = this;
		let end = 0;
		const pieces = from.list(index => {
			const start = end + from.number();

			end = start + from.number();
			return {
				kind: "state", lane, index, start, end, state: from.number(), stack: from.number(),
				wake: !from.flag() ? null :
					{ ...readWake(from), isFutex: from.flag(), since: start - from.number() },
			};
		}, this.nrPieces);
		const events = from.list(index => {
			const start = from.number(), name = from.number();

			return { kind: "sample", lane, index, start, end: start, name, stack: from.number() };
		}, this.nrEvents);

		end = 0;

		const sums = from.list(index => {
			const start = end + from.number();

			end = start + from.number();
			return { kind: "sum", lane, index, start, end, ns: from.list(() => from.number(), 3) };
		}, this.nrSums);
		/* Where they share a pixel, the later rows show. */
		const stateRows = [BLOCKED, RUNNABLE, UNKNOWN, RUNNING].map(state =>
			pieces.filter(piece => piece.state === state));

		stateRows.splice(3, 0, sums);
		return this.decoded = { pieces, events, sums, stateRows };
	}

	get hasStates() {
		return this.nrPieces + this.nrSums > 0;
	}

	get pieces() {
		return this.schedule.pieces;
	}

	get events() {
		return this.schedule.events;
	}

	/* One row: the program's own function that the thread was in. */
	get functionRow() {
		if (this.ownRow)
			return this.ownRow;

		this.ownRow = [];
		for (const { start, end, stack, state } of this.pieces.filter(piece => piece.stack)) {
			const { own: name, ownDepth: depth } = STACKS[stack], last = this.ownRow.at(-1);
			const waits = state === BLOCKED;

			if (last?.end === start && last.name === name && last.waits === waits)
				last.end = end;
			else
				this.ownRow.push({ kind: "function", lane: this, start, end, name, depth, waits });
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
					row.push({ kind: "frame", lane: this, start, end, name, depth });
			});
		}
		return this.stackRows;
	}
}

function readStack(from) {
	const own = from.number(), frames = from.list(() => from.number());

	return { own, frames, ownDepth: Math.max(frames.lastIndexOf(own), 0) };
}

async function loadModel() {
	const [lanes, pieces, stacks, all] = await Promise.all(
		[PACKED.lanes, PACKED.pieces, PACKED.stacks, PACKED.texts].map(unpack));

	pieceBytes = pieces.bytes;
	textBytes = all.bytes;
	all.rest(() => {
		const length = all.number();

		if (length > 0)
			all.at += length;
		textEnds.push(length < 0 ? textEnds.at(-1) : all.at);
		textLengths.push(Math.abs(length));
	});
	STACKS = [{ own: 0, frames: [], ownDepth: 0 }, ...stacks.rest(() => readStack(stacks))];
	LANES = lanes.rest(number => new Lane(number).read(lanes));
	THREADS = [...LANES, ...DATA.others.map(printable).map((title, i) =>
		Object.assign(new Lane(LANES.length + i), { title, comm: title, isAbsent: true }))];

	/* A span's index is its place among all, slowest first. Some may not be shown. */
	const rows = LANES.flatMap(lane => lane.spanRows);
	const byIndex = new Array(d3.max(rows, row => d3.max(row, span => span.index + 1)) ?? 0);

	for (const row of rows)
		row.forEach(span => byIndex[span.index] = span);
	SPANS = byIndex.filter(Boolean);

	/* Logs first, then the processes that have spans or lines, the busiest, and the outsiders. */
	LANES = d3.sort(d3.group(LANES, lane => lane.pid).values(),
		group => group[0].pid > 0,
		group => !group.some(lane => lane.entries.length),
		group => group.every(lane => lane.isOutsider),
		group => -d3.sum(group, lane => lane.runningNs)).flat();
}
