// SPDX-License-Identifier: GPL-2.0
/*
 * What is known of a span or of a stretch of a thread. Every answer has the time in each state,
 * the steps of the critical path, and a flame graph of that path.
 */
"use strict";
/* global DATA, FlameNode, PACKED, STATE_NAMES, Stretch, THREADS, readWake, textOf, unpack */
/* exported WAIT, WAKE, answerOf, flameOf */

/* By enum handover: how a path gets from a step to the next. */
const [WAIT, WAKE] = [1, 2];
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
			ns: from.number(), lane: thread(), handover: from.number(), isKnown: from.flag(),
			slack: from.flag() ? [from.number(), from.number()] : null,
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

	for (const step of answer?.steps ?? []) {
		Object.assign(step, { start: end, end: end += step.ns });
		step.within = step.slack && { start: step.start - step.slack[0], end: end + step.slack[1] };
	}
	return answer;
}

/* null if @item is no time of a thread. A stretch that was reached from a span keeps its notes. */
async function answerOf(item) {
	if (item?.kind === "span")
		return answerOfSpan(item);
	if (!item?.lane?.hasStates || item.end <= item.start)
		return null;

	const stretch = new Stretch(item), ofSpan = item.span && await answerOfSpan(item.span);

	if (ofSpan?.steps.length && ofSpan.owner === item.lane && item.start === item.span.start &&
		item.end === item.span.end)
		return { ns: ofSpan.ns, notes: ofSpan.notes, steps: ofSpan.steps, flame: ofSpan.flame };
	stretch.notes = [...new Set([...ofSpan?.notes ?? [], ...stretch.notes])];
	return stretch;
}
