// SPDX-License-Identifier: GPL-2.0
/* The answer for a stretch that the reader chooses, which perf cannot know. It names no cause. */
"use strict";
/* global d3, BLOCKED, DATA, RUNNABLE, RUNNING, STACKS, STATE_NAMES, THREADS, UNKNOWN */
/* global WAIT, WAKE, firstFrom, flameOf, itemsIn, textOf */
/* exported Stretch */

/* Only damaged records can make a chain go round. */
const MAX_HOPS = 2000;
/* The flame graph has the stacks of so many waits in a chain. */
const HOPS_SHOWN = 8;

/* The frame that ends a stack which is not on a CPU, or has no sample. */
function lastFrames({ state, stack, wake }) {
	if (state === RUNNING || state === UNKNOWN)
		return stack ? [] : ["[running, not sampled]"];
	if (state === RUNNABLE)
		return ["[waiting for a CPU]"];
	return [wake ? `[waiting for ${textOf(wake.name)}]` : "[blocked, waker not recorded]"];
}

/* As model_thread__split() has it: what each state must have had of that part of @sum. */
function splitOf(sum, start, end) {
	const outsideNs = sum.end - sum.start - (end - start);
	const ns = sum.ns.map(all => Math.max(all - outsideNs, 0));

	return [...ns, end - start - d3.sum(ns)];
}

function overlap(item, start, end) {
	return [Math.max(item.start, start), Math.min(item.end, end)];
}

/* The critical path of any stretch, along the link to its waker that perf gave each wait. */
class Stretch {
	constructor({ lane, start, end }) {
		Object.assign(this, { steps: [], rows: [], ns: STATE_NAMES.map(() => 0), notes: [] });
		for (const piece of itemsIn(lane.pieces, start, end))
			this.ns[piece.state] += Math.min(piece.end, end) - Math.max(piece.start, start);
		for (const sum of itemsIn(lane.schedule.sums, start, end))
			splitOf(sum, ...overlap(sum, start, end)).forEach((ns, state) => this.ns[state] += ns);
		this.ns[UNKNOWN] += end - start - d3.sum(this.ns);
		this.walk(lane, start, end, { frames: [], depth: 0, shown: 0 });
		this.steps.reverse();
	}

	flame() {
		return flameOf(this.rows);
	}

	addRow(lane, hop, frames, ns, state) {
		const waker = hop.depth ? [`[waiting for thread ${lane.comm}]`] : [];

		if (ns > 0)
			this.rows.push([[...hop.frames, ...waker, ...frames], ns, state]);
	}

	addStep(lane, start, end, hop, isKnown) {
		const later = this.steps.at(-1);
		const handover = later?.lane === lane ? 0 : hop.wait?.end === end ? WAKE : WAIT;

		if (!handover && later.isKnown === isKnown)
			later.start = start;
		else
			this.steps.push({ lane, start, end, isKnown, handover });
	}

	addUnknown(lane, start, end, hop, why) {
		this.addRow(lane, hop, [`[unknown: ${why}]`], end - start, UNKNOWN);
		this.addStep(lane, start, end, hop, false);
	}

	/* From @start to @end, @lane waits in @wait for @next. A fellow victim adds no frames. */
	follow(lane, start, end, hop, wait, next, isFellow) {
		const { depth, shown } = hop, isShown = !isFellow && shown < HOPS_SHOWN;
		const frames = !isShown ? hop.frames : [
			...hop.frames, ...(depth ? [`[waiting for thread ${lane.comm}]`] : []),
			...STACKS[wait?.stack ?? 0].frames.map(textOf),
		];

		if (depth < MAX_HOPS)
			this.walk(next, start, end, { frames, wait, depth: depth + 1, shown: shown + isShown });
		else
			this.addUnknown(lane, start, end, hop, "the chain is too long");
	}

	/* Each of these three takes the time up to @end, and returns from when. */
	takeHole(lane, start, end, hop) {
		const parent = THREADS[lane.parent];

		if (parent && end <= lane.born) {
			this.follow(lane, start, end, hop, null, parent);
			return start;
		}
		start = Math.max(start, parent ? lane.born : start);
		this.addUnknown(lane, start, end, hop,
			lane.isAbsent ? "thread not in this page" : "not recorded");
		return start;
	}

	/* Its running time is shared out among its samples, each up to its period. */
	takeSum(sum, from, end, hop) {
		const { lane } = sum, [start] = overlap(sum, from, end), ns = splitOf(sum, start, end);
		const samples = Array.from(itemsIn(lane.pieces, start + 1, end - 1), piece => {
			const [first, last] = overlap(piece, start, end);

			return { frames: STACKS[piece.stack].frames.map(textOf), ns: last - first };
		});
		const scale = Math.min(ns[RUNNING] / d3.sum(samples, sample => sample.ns), 1);

		for (const sample of samples) {
			this.addRow(lane, hop, sample.frames, Math.floor(sample.ns * scale), RUNNING);
			ns[RUNNING] -= Math.floor(sample.ns * scale);
		}
		["[running, not sampled]", "[many short waits]", "[waiting for a CPU]",
			"[unknown: short runs and waits]"].forEach((name, state) =>
			this.addRow(lane, hop, [name], ns[state], state));
		this.addStep(lane, start, end, hop, false);
		this.notes = DATA.note_texts.filter(note => note.name === "summed");
		return start;
	}

	takePiece(piece, start, end, hop) {
		const { lane, wake, stack } = piece;
		/* It stands in the same queue as the wait that it holds up, so it held no lock before. */
		const isFellow = wake?.isFutex && hop.wait?.wake.isFutex &&
			(!stack || !hop.wait.stack || STACKS[stack].own === STACKS[hop.wait.stack].own);

		if (piece.state === BLOCKED && wake?.lane) {
			start = isFellow ? start : Math.max(start, wake.since);
			this.follow(lane, start, end, hop, piece, wake.lane, isFellow);
		} else {
			start = Math.max(start, piece.start);
			this.addRow(lane, hop, [...STACKS[stack].frames.map(textOf), ...lastFrames(piece)],
				end - start, piece.state === UNKNOWN ? RUNNING : piece.state);
			this.addStep(lane, start, end, hop, piece.state !== UNKNOWN);
		}
		return start;
	}

	walk(lane, start, end, hop) {
		const { pieces, sums } = lane.schedule;

		while (end > start) {
			const [at, sumAt] = [firstFrom(pieces, end), firstFrom(sums, end)];

			if (sums[sumAt]?.start < end)
				end = this.takeSum(sums[sumAt], start, end, hop);
			else if (pieces[at]?.start < end)
				end = this.takePiece(pieces[at], start, end, hop);
			else
				end = this.takeHole(lane,
					d3.max([start, pieces[at - 1]?.end, sums[sumAt - 1]?.end]), end, hop);
		}
	}
}
