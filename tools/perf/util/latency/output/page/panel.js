// SPDX-License-Identifier: GPL-2.0
/* The answer in words: the details at the side, and the cause below the lanes. */
"use strict";
/* global d3, BREAKS, DATA, FlameGraph, GAPS, RUNNING, SPANS, STACKS, STATE_NAMES */
/* global UNKNOWN, addSwatch, boundText, byId, countText, durationText, element, firstFrom */
/* global goTo, itemsIn, printable, remember, textOf, view, wallText */
/* exported showDetails, showCause, titleOf, timeText */

/* A list shows so many rows, and has the others behind one that opens. */
const FEW_ROWS = 6;

function titleOf(item) {
	if (item.kind === "state")
		return (item.state === UNKNOWN ? "sampled" : STATE_NAMES[item.state]) +
			(item.stack ? ` in ${textOf(STACKS[item.stack].own)}` : "");
	if (item.kind === "sum")
		return "many short runs and waits";
	if (item.kind === "range")
		return `A stretch of ${item.lane?.title ?? "time"}`;
	return item.kind === "thread" ? item.lane.title : item.title ?? textOf(item.name);
}

function timeText(time, slack) {
	if (time < 0 || time > DATA.length)
		return `${time < 0 ? "before" : "after"} what is shown`;
	return wallText(time, slack);
}

function addLink(parent, text, item) {
	element(parent, "button", "link", text).onclick = () => goTo(item);
}

/* A link to what @lane did during @item; or only its name, if the page does not have it. */
function addThread(parent, lane, item, { start, end } = item, text = lane.title) {
	if (lane.hasStates)
		addLink(parent, text,
			{ kind: "range", lane, start, end, span: item.kind === "span" ? item : item.span });
	else
		parent.append(text);
}

/* Innermost first, as perf clocks slowest has it. */
function addStack(parent, stack) {
	if (stack)
		element(parent, "div", "frames", STACKS[stack].frames.map(textOf).reverse().join(" < "));
}

function addRows(parent, heading, rows, addRow) {
	if (!rows.length)
		return;

	const section = element(parent, "section", heading.toLowerCase().replaceAll(" ", "-"));
	const nrShown = FEW_ROWS + (rows.length === FEW_ROWS + 1), rest = rows.slice(nrShown);

	element(section, "h3", "", heading);
	rows.slice(0, nrShown).forEach(row => addRow(section, row));
	if (!rest.length)
		return;

	const more = element(section, "details", "more");
	const ns = d3.sum(rest, row => row.ns);

	element(more, "summary", "", `${rest.length} more${ns ? `, with ${durationText(ns)}` : ""}`);
	more.addEventListener("toggle", () => rest.forEach(row => addRow(more, row)), { once: true });
}

function addFacts(parent, item, answer) {
	const list = element(parent, "dl"), hasLength = item.end > item.start;
	const fact = (name, text) => {
		element(list, "dt", "", name);
		return element(list, "dd", "", text);
	};

	if (answer?.owner) {
		const entry = fact("thread");

		addThread(entry, answer.owner, item);
		entry.append(answer.isNamed ? "" : answer.isByName ? " (by its name)" : " (inferred)");
	} else if (answer?.candidates?.length) {
		const entry = fact("thread", "one of ");

		answer.candidates.forEach((lane, i) => {
			entry.append(i ? ", " : "");
			addThread(entry, lane, item);
		});
		entry.append(answer.hasMoreCandidates ? " and more" : "");
	} else if (item.kind === "span" && item.lane.tid > 0) {
		addThread(fact("thread"), item.lane, item);
	} else if (item.lane?.tid > 0) {
		fact("thread", item.lane.title);
	}
	if (hasLength)
		fact(item.lane ? "length" : "within", durationText(item.end - item.start) +
			(item.bound ? `, each end ${boundText(item.bound)}` : ""));
	fact(hasLength ? "from" : "at", timeText(item.start, item.bound));
	if (hasLength)
		fact("to", timeText(item.end, item.bound));
	if (item.span)
		addLink(fact("during"), titleOf(item.span), item.span);
	if (item.source)
		fact("source", textOf(item.source) + (item.line ? `:${item.line}` : "") +
			(DATA.host ? `, on ${printable(DATA.host)}` : ""));
}

/* Those about ordinary requests concern only a span. */
function addNotes(parent, item, answer) {
	const overlaps = other => other.start <= item.end && other.end >= item.start;
	const broken = BREAKS.find(other => other !== item && !other.isMinor && overlaps(other));
	const notes = !answer ? [] : [...answer.notes, ...DATA.note_texts.filter(note => note.holds &&
		(item.kind === "span" || !note.name.includes("ordinary")))];

	for (const { name, text } of notes)
		element(parent, "p", "note", text).dataset.name = name;
	if (item.kind !== "span" && !notes.some(note => note.name === "lost") && GAPS.some(overlaps))
		element(parent, "p", "note", "Records were lost in this time, so some of it is unknown.");
	if (broken)
		element(parent, "p", "note", `The wall clock changes in this time: ${broken.title}.`);
}

function addSplit(parent, { ns, hasOrdinary, foreign }) {
	const section = element(parent, "section", "split");

	element(section, "h3", "", "Where its thread's time went");

	const bar = element(section, "div", "bar"), table = element(section, "table");

	STATE_NAMES.forEach((name, state) => {
		const ordinaryNs = hasOrdinary ? DATA.ordinary_ns[state] : undefined;

		if (!ns[state] && !ordinaryNs)
			return;

		const row = element(table, "tr");

		element(bar, "div").style.cssText =
			`flex: ${100 * ns[state] / d3.sum(ns)}; background: var(--${name})`;
		addSwatch(element(row, "th"), name);
		element(row, "td", "", durationText(ns[state]));
		element(row, "td", "muted",
			ordinaryNs === undefined ? "" : `ordinarily ${durationText(ordinaryNs)}`);
	});
	if (!foreign?.ns)
		return;

	const line = element(section, "p", "", `Of that, ${durationText(foreign.ns)} went to `);
	const other = SPANS.find(span => span.line === foreign.line && span.source === foreign.source);

	if (other?.line)
		addLink(line, "other requests", other);
	else
		line.append("other requests");
}

/* Time on a CPU is shared out among the samples, so it is an estimate. */
function addFunction(parent, { state, name, ns, count, stack }) {
	const box = element(parent, stack ? "details" : "div", "row");
	const summary = stack ? element(box, "summary") : box;

	box.style.borderColor = `var(--${STATE_NAMES[state]})`;
	summary.append(`${state === RUNNING && count ? "about " : ""}${durationText(ns)} ` +
		`${STATE_NAMES[state]}${name ? " in " : ", not sampled"}`);
	element(summary, "b", "", textOf(name));
	if (count)
		element(summary, "small", "",
			` ${countText(count, state === RUNNING ? "sample" : "wait")}`);
	addStack(box, stack);
}

/* Each thread of the path, with its time there, from its first step to its last. */
function threadsOf(steps) {
	return d3.sort(d3.group(steps, step => step.lane), ([, own]) => own[0].start)
		.map(([lane, own]) => ({
			lane, start: own[0].start, end: own.at(-1).end,
			ns: d3.sum(own, step => step.end - step.start),
		})).sort((a, b) => b.ns - a.ns);
}

function addWaker(parent, item, wake, threads) {
	const box = element(parent, "div", "row", `${durationText(wake.ns)} by `);

	if (wake.lane)
		addThread(box, wake.lane, item, threads.find(({ lane }) => lane === wake.lane),
			textOf(wake.name));
	else
		box.append(textOf(wake.name));
	addStack(box, wake.stack);
}

function addAnswer(parent, item, answer) {
	const threads = threadsOf(answer.steps), { functions = [], unsampledNs } = answer;
	/* Where the kernel could not be sampled, that time is a function already. */
	const unsampled = unsampledNs && functions.every(row => row.stack) ?
		[{ state: RUNNING, name: 0, ns: unsampledNs }] : [];

	if (answer.owner || item.kind !== "span")
		addSplit(parent, answer);
	addRows(parent, "Functions", d3.sort([...functions, ...unsampled], row => -row.ns),
		addFunction);
	addRows(parent, "Woken", answer.wakers ?? (item.wake ?
		[{ ...item.wake, ns: item.end - item.start }] : []),
	(section, wake) => addWaker(section, item, wake, threads));
	addRows(parent, "On the critical path", threads.length > 1 ? threads : [], (section, row) => {
		const box = element(section, "div", "row", `${durationText(row.ns)} in `);

		box.style.borderColor = "var(--path)";
		addThread(box, row.lane, item, row);
	});
}

function addInstant(parent, item) {
	const { pieces, lines, events } = item.lane, piece = pieces[firstFrom(pieces, item.start)];
	const others = [...itemsIn(item.kind === "line" ? lines : events, item.start, item.end)];

	addStack(parent, item.stack);
	if (piece?.start <= item.start)
		addLink(element(parent, "p"), `The thread was ${titleOf(piece)}`, piece);
	addRows(parent, "At the same time", others.filter(other => other !== item),
		(section, other) => addLink(element(section, "div", "row"), titleOf(other), other));
}

function showDetails() {
	const panel = byId("details"), { selected: item, answer } = view;

	/* A link that had the focus is about to go. */
	if (panel.contains(document.activeElement))
		panel.focus({ preventScroll: true });
	panel.replaceChildren();
	panel.scrollTop = 0;
	if (!item) {
		element(panel, "p", "muted", "Choose a span in the list or in the plot to see why it " +
			"took that long. Any function or stretch of a thread can be chosen too.");
		if (SPANS.length)
			addLink(element(panel, "p", "verdict", "Start with the slowest: "), titleOf(SPANS[0]),
				SPANS[0]);
		return;
	}

	element(panel, "h2", "", titleOf(item));
	if (item.kind === "span")
		element(panel, "p", "verdict", answer?.headline ??
			"Only slower spans were judged. Write a page of this time with --time.");
	addFacts(panel, item, answer);
	if (item.text && item.text !== item.name)
		element(panel, "pre", "", textOf(item.text));
	addNotes(panel, item, answer);
	if (answer)
		addAnswer(panel, item, answer);
	else if (item.kind === "line" || item.kind === "sample")
		addInstant(panel, item);
}

/* Does the path go on to another thread at this frame? */
function isHop(name) {
	return name.startsWith("[waiting for thread");
}

/* The widest stack leads to the cause. If it is deep, show it from its last thread on. */
function scrollToCause(graph, box) {
	let node = graph.root, thread = node;

	for (; node.children[0]?.ns > node.ns / 2; node = node.children[0]) {
		if (isHop(node.name))
			thread = node;
	}

	const topOf = one => graph.boxes.get(one)?.offsetTop ?? 0;

	box.scrollTop = Math.min(topOf(thread), topOf(node) + 60 - box.clientHeight);
}

function showCause() {
	const { selected: item, answer } = view, box = byId("flame");

	byId("cause").hidden = !answer;
	box.hidden = !answer?.steps.length;
	box.replaceChildren();
	view.graph = null;
	if (!answer)
		return;

	byId("subject").textContent = answer.because ?
		`${textOf(item.group).slice(0, 80)} took ${durationText(item.end - item.start)}` :
		`The critical path of ${item.lane.title} over ${durationText(item.end - item.start)}`;
	byId("because").textContent = answer.because ?? "";
	byId("shared").hidden = !answer.isShared || box.hidden;
	if (box.hidden)
		return;
	view.graph = new FlameGraph(box, answer.flame(), () => remember(),
		name => isHop(name) || name === textOf(answer.cause ?? 0));
	view.graph.search(view.search?.query ?? "");
	scrollToCause(view.graph, box);
}
