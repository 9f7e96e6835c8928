// SPDX-License-Identifier: GPL-2.0
/* The side panel: a list to choose from, and where the time of the choice went. */
"use strict";
/* global d3, BREAKS, DATA, GAPS, LANES, NAMES, RUNNABLE, RUNNING, STACKS, STATES, UNKNOWN, view */
/* global boundText, countText, durationText, firstFrom, goTo, select, wallText */
/* exported showList, showDetails, titleOf, timeText, addSwatch */

const MAX_LISTED = 200, MAX_CAUSES = 8, MAX_THREADS = 12;

function titleOf(item) {
	if (item.kind === "state")
		return STATES[item.state].name + (item.stack ? ` in ${NAMES[STACKS[item.stack].own]}` : "");
	return item.kind === "range" ? "Measured time" : NAMES[item.name];
}

function timeText(time, slack) {
	if (time < 0 || time > DATA.length)
		return `${time < 0 ? "before" : "after"} what is shown`;
	return wallText(time, slack);
}

function addSwatch(parent, state, text) {
	const label = parent.append("span");

	label.append("span").attr("class", "swatch").style("background", STATES[state].colour);
	label.append("span").text(text);
}

function addLink(parent, text, action) {
	parent.append("button").attr("class", "link").text(text).on("click", action);
}

function showList(heading, items) {
	const isTimed = item => item.end > item.start && !["thread", "clock break"].includes(item.kind);
	const rows = d3.select("#results ol").text("").selectAll("li").data(items.slice(0, MAX_LISTED))
		.join("li").append("button").on("click", (_, item) => goTo(item));

	d3.select("#results h2").text(heading);
	rows.append("b").text(item => isTimed(item) ? durationText(item.end - item.start) : item.kind);
	rows.append("span").text(titleOf);
	rows.append("small").text(item => item.lane?.title);
}

/* Innermost first, as perf clocks slowest has it. */
function addStack(parent, stack) {
	parent.append("div").attr("class", "frames")
		.text(STACKS[stack].frames.map(name => NAMES[name]).reverse().join(" < "));
}

function addSplit(parent, ns) {
	const states = d3.range(STATES.length).filter(state => ns[state] > 0);
	const figures = parent.append("div").attr("class", "split");

	figures.append("div").attr("class", "bar").selectAll("div").data(states).join("div")
		.style("flex", state => ns[state] / d3.sum(ns) * 100)
		.style("background", state => STATES[state].colour);
	for (const state of states)
		addSwatch(figures, state, `${STATES[state].name} ${durationText(ns[state])}`);
}

/* The link leads to what the waker was doing during the wait. */
function addWaker(parent, piece) {
	const lane = LANES.find(other => other.tid === piece.waker.tid);
	const line = parent.append("div");

	line.append("span").text("woken by ");
	if (lane)
		addLink(line, NAMES[piece.waker.name],
			() => goTo({ kind: "range", lane, start: piece.start, end: piece.end }));
	else
		line.append("span").text(NAMES[piece.waker.name]);
	if (NAMES[piece.waker.name] !== "a timer")
		addStack(parent, piece.waker.stack);
}

/* Time on a CPU is shared out among the samples, so it is an estimate. */
function addCause(parent, { ns, nr, longest }) {
	const isSampled = longest.state === RUNNING && longest.stack;
	const box = parent.append("div").attr("class", "cause")
		.style("border-color", STATES[longest.state].colour);

	box.append("b").text(`${isSampled ? "about " : ""}${durationText(ns)} ` +
		(longest.state === RUNNABLE ? "waiting for a CPU" : titleOf(longest)));
	box.append("small").text(" " +
		countText(Math.round(nr), longest.state === RUNNING ? "sample" : "wait"));
	if (longest.state !== RUNNABLE)
		addStack(box, longest.stack);
	if (longest.waker)
		addWaker(box, longest);
}

function addThread(parent, { lane, start, end }) {
	const { ns, causes } = lane.split(start, end);
	const restNs = d3.sum(causes.slice(MAX_CAUSES), cause => cause.ns);

	parent.append("h2").text("Where the time went");
	addSplit(parent, ns);
	causes.slice(0, MAX_CAUSES).forEach(cause => addCause(parent, cause));
	if (restNs)
		parent.append("p").attr("class", "muted").text(`and ${durationText(restNs)} elsewhere`);
}

/* With no thread named, show those that it can have been. */
function addThreads(parent, { lane, start, end }) {
	const threads = LANES.filter(other => !(lane?.pid > 0) || other.pid === lane.pid)
		.map(other => ({ other, ns: other.split(start, end).ns }))
		.filter(({ ns }) => ns[UNKNOWN] < end - start)
		.sort((a, b) => b.ns[RUNNING] - a.ns[RUNNING]);

	if (threads.length)
		parent.append("h2").text("Threads at that time, the busiest first");
	for (const { other, ns } of threads.slice(0, MAX_THREADS)) {
		addLink(parent.append("div").style("margin-top", "6px"), other.title,
			() => goTo({ kind: "range", lane: other, start, end }));
		addSplit(parent, ns);
	}
}

function addFacts(parent, item) {
	const list = parent.append("dl"), hasLength = item.end > item.start;
	const fact = (name, text) => {
		list.append("dt").text(name);
		list.append("dd").text(text);
	};

	if (item.lane?.tid > 0)
		fact("thread", item.lane.title + (item.lane.pid > 0 ? `, process ${item.lane.pid}` : ""));
	if (hasLength)
		fact(item.kind === "clock break" ? "within" : "length",
			durationText(item.end - item.start) +
			(item.bound ? `, each end ${boundText(item.bound)}` : ""));
	fact(hasLength ? "from" : "at", timeText(item.start, item.bound));
	if (hasLength)
		fact("to", timeText(item.end, item.bound));
	if (item.source)
		fact("source", NAMES[item.source] + (item.line ? `:${item.line}` : ""));
}

function addWarnings(parent, item) {
	const overlaps = other => other.start <= item.end && other.end >= item.start;
	const warn = text => parent.append("p").attr("class", "warning").text(text);
	const broken = BREAKS.find(other => other !== item && !other.isMinor && overlaps(other));

	if (GAPS.some(overlaps))
		warn("Records were lost in this time, so states and stacks may be wrong.");
	if (broken)
		warn(`The clock has a break in this time (${NAMES[broken.name]}).`);
	if (item.kind === "span" && item.bound > (item.end - item.start) / 10)
		warn("Its stamp is coarse: much of what is shown may belong to something else.");
}

function showDetails() {
	const panel = d3.select("#details").text(""), item = view.selected;

	d3.selectAll("#results button").classed("current", other => other === item);
	d3.selectAll("#labels button").classed("current", lane => lane === item?.lane);
	if (!item) {
		panel.append("p").attr("class", "muted")
			.text("Choose a span, a function or a stretch of a thread to see where its time went.");
		return;
	}

	panel.append("h3").text(titleOf(item));
	addFacts(panel, item);
	if (item.text && item.text !== item.name)
		panel.append("pre").text(NAMES[item.text]);
	if (item.kind === "sample")
		addStack(panel, item.stack);
	addWarnings(panel, item);

	if (item.end > item.start && item.kind !== "clock break") {
		(item.lane?.pieces.length ? addThread : addThreads)(panel, item);
		return;
	}

	const piece = item.lane?.pieces[firstFrom(item.lane.pieces, item.start)];

	if (piece?.start <= item.start)
		addLink(panel.append("p"), `The thread was ${titleOf(piece)}`, () => select(piece));
}
