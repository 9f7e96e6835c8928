// SPDX-License-Identifier: GPL-2.0
/*
 * What is known of a span or of a stretch of a thread. Every answer has the time in each state,
 * the steps of the critical path, and a flame graph of that path.
 */
"use strict";
/* global BLOCKED, DATA, FlameNode, PACKED, RUNNABLE, RUNNING, STACKS, STATE_NAMES, THREADS */
/* global UNKNOWN, firstFrom, itemsIn, readWake, textOf, unpack */
/* exported answerOf */

/* Only damaged records can make a chain go round. */
const MAX_HOPS = 2000;
/* The flame graph has the stacks of so many waits in a chain. */
const HOPS_SHOWN = 8;
const answerParts = [];

/* Its rows come with the frames that are new to them. The tree is made if it is shown. */
function readFlame(from) {
	const stacks = [[]];
	const rows = from.list(() => {
		for (let caller; (caller = from.number()) >= 0;)
			stacks.push([...stacks[caller], textOf(from.number())]);
		return [stacks[from.number()], from.number(), from.number()];
	});

	return () => flameOf(rows);
}

function flameOf(rows) {
	const root = new FlameNode("all");

	rows.forEach(row => root.add(...row));
	return root;
}

/* In the order of timeline-answer.c. */
function readAnswer(from) {
	const thread = () => THREADS[from.number()];

	return {
		isShared: from.flag(), headline: from.text(), because: from.text(),
		notes: from.list(() => DATA.note_texts[from.number()]),
		ns: STATE_NAMES.map(() => from.number()),
		cause: from.number(), unsampledNs: from.number(), hasOrdinary: from.flag(),
		foreign: { ns: from.number(), source: from.number(), line: from.number() },
		owner: thread(), isNamed: from.flag(), isByName: from.flag(),
		hasMoreCandidates: from.flag(), candidates: from.list(thread),
		functions: from.list(() => ({
			state: from.number(), name: from.number(), ns: from.number(), count: from.number(),
			stack: from.number(),
		})),
		wakers: from.list(() => ({ ns: from.number(), ...readWake(from) })),
		flame: readFlame(from),
		steps: from.list(() => ({
			ns: from.number(), lane: thread(), isKnown: from.flag(), wakes: from.flag(),
		})),
	};
}

/* null if perf did not judge it, which a note of the page then says. */
async function answerOfSpan(span) {
	const part = Math.floor(span.index / PACKED.ranks_per_part);

	answerParts[part] ??= PACKED.answers[part] && unpack(PACKED.answers[part]).then(from =>
		new Map(from.rest(() => [from.number(), readAnswer(from)])));

	const answer = (await answerParts[part])?.get(span.index) ?? null;
	let end = span.start;

	for (const step of answer?.steps ?? [])
		Object.assign(step, { start: end, end: end += step.ns });
	return answer;
}

/* The frame that ends a stack which is not on a CPU, or has no sample. */
function lastFrames({ state, stack, wake }) {
	if (state === RUNNING)
		return stack ? [] : ["[running, not sampled]"];
	if (state === RUNNABLE)
		return ["[waiting for a CPU]"];
	return [wake ? `[waiting for ${textOf(wake.name)}]` : "[blocked, waker not recorded]"];
}

/* The critical path of any stretch, along the link to its waker that perf gave each wait. */
class Stretch {
	constructor({ lane, start, end }) {
		Object.assign(this, { steps: [], rows: [], ns: STATE_NAMES.map(() => 0), notes: [] });
		for (const piece of itemsIn(lane.pieces, start, end))
			this.ns[piece.state] += Math.min(piece.end, end) - Math.max(piece.start, start);
		this.ns[UNKNOWN] += end - start - this.ns.reduce((sum, ns) => sum + ns);
		this.walk(lane, start, end, { frames: [], depth: 0, shown: 0 });
		this.steps.reverse();
	}

	flame() {
		return flameOf(this.rows);
	}

	add(lane, start, end, hop, frames, state) {
		const later = this.steps.at(-1), isKnown = state !== UNKNOWN;
		const waker = hop.depth ? [`[waiting for thread ${lane.comm}]`] : [];

		this.rows.push([[...hop.frames, ...waker, ...frames], end - start, state]);
		if (later?.lane === lane && later.isKnown === isKnown)
			later.start = start;
		else
			this.steps.push({ lane, start, end, isKnown, wakes: hop.wait?.end === end });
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
			this.add(lane, start, end, hop, ["[unknown: the chain is too long]"], UNKNOWN);
	}

	/* Each of these two takes the time up to @end, and returns from when. */
	takeHole(lane, start, end, hop) {
		const parent = THREADS[lane.parent];

		if (parent && end <= lane.born) {
			this.follow(lane, start, end, hop, null, parent);
			return start;
		}
		start = Math.max(start, parent ? lane.born : start);
		this.add(lane, start, end, hop, [lane.isAbsent ? "[unknown: thread not in this page]" :
			"[unknown: not recorded]"], UNKNOWN);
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
			this.add(lane, start, end, hop,
				[...STACKS[stack].frames.map(textOf), ...lastFrames(piece)], piece.state);
		}
		return start;
	}

	walk(lane, start, end, hop) {
		const { pieces } = lane;

		while (end > start) {
			const index = firstFrom(pieces, end);

			end = pieces[index]?.start < end ? this.takePiece(pieces[index], start, end, hop) :
				this.takeHole(lane, Math.max(pieces[index - 1]?.end ?? start, start), end, hop);
		}
	}
}

/* null if @item is no time of a thread. A stretch that was reached from a span keeps its notes. */
async function answerOf(item) {
	if (item?.kind === "span")
		return answerOfSpan(item);
	if (!item?.lane?.nrPieces || item.end <= item.start)
		return null;

	const stretch = new Stretch(item), ofSpan = item.span && await answerOfSpan(item.span);

	if (ofSpan?.steps.length && ofSpan.owner === item.lane && item.start === item.span.start &&
		item.end === item.span.end)
		return { ns: ofSpan.ns, notes: ofSpan.notes, steps: ofSpan.steps, flame: ofSpan.flame };
	return Object.assign(stretch, { notes: ofSpan?.notes ?? [] });
}
