// SPDX-License-Identifier: GPL-2.0
/* The mouse and the keyboard. */
"use strict";
/* global d3, BREAKS, DATA, LANES, NAMES, STATES, Search, view */
/* global addSwatch, countText, drawOverview, drawView, durationText, itemAt, laneAt, layOut */
/* global longestFirst, printable, showDetails, showList, timeText, titleOf, wallText */
/* exported goTo, select */

/* The least that the view shows, and what it shows round an instant. */
const LEAST_NS = 100, AROUND_NS = 2e6;

const canvas = d3.select("#lanes"), scroller = document.getElementById("scroller");
const whole = d3.scaleLinear([0, DATA.length], [0, 1]);
const overview = d3.select("#overview svg").append("g");
const zoom = d3.zoom().scaleExtent([1, Math.max(DATA.length / LEAST_NS, 1)]).clickDistance(3);
const brush = d3.brushX();
let listed = [], pendingFrame = 0;

function redraw() {
	pendingFrame ||= requestAnimationFrame(() => {
		pendingFrame = 0;
		view.scroll = scroller.scrollTop;
		drawView();
	});
}

function zoomTo(start, end) {
	const scale = Math.min(Math.max(DATA.length / (end - start), 1), zoom.scaleExtent()[1]);

	canvas.call(zoom.scaleTo, scale).call(zoom.translateTo, whole((start + end) / 2), 0);
}

function toggle(lane) {
	if (!view.expanded.delete(lane))
		view.expanded.add(lane);
	showLanes(lane);
}

/* Show the lanes that have begun and not ended. @anchor stays where it is, if it can. */
function showLanes(anchor = laneAt(0)) {
	const [start, end] = view.x.domain(), all = document.getElementById("all-threads").checked;
	const above = anchor ? anchor.top - scroller.scrollTop : 0;

	view.lanes = LANES.filter(lane => all || lane === view.selected?.lane ||
		lane.start <= end && lane.end >= start);
	layOut();
	d3.select("#labels").selectAll("button").data(view.lanes).join("button")
		.on("click", (_, lane) => toggle(lane))
		.classed("current", lane => lane === view.selected?.lane)
		.style("height", lane => `${lane.bottom - lane.top}px`)
		.attr("aria-expanded", lane => view.expanded.has(lane)).attr("title", lane => lane.title)
		.text("").append("div")
		.text(lane => `${view.expanded.has(lane) ? "\u25be" : "\u25b8"} ${lane.title}`)
		.append("small").text(lane => [
			lane.pid > 0 && `process ${lane.pid}`,
			lane.hiddenRows && countText(lane.hiddenRows, "more row"),
		].filter(Boolean).join(", "));
	if (view.lanes.includes(anchor))
		scroller.scrollTop = anchor.top - above;
	redraw();
}

function select(item) {
	view.selected = item;
	showDetails();
	redraw();
}

/* Select @item, and bring it and its stacks into view. */
function goTo(item) {
	const start = Math.max(item.start, 0), end = Math.min(item.end, DATA.length), { lane } = item;
	const margin = end > start && item.kind !== "clock break" ? (end - start) / 4 :
		Math.max(AROUND_NS / 2, end - start);

	select(item);
	zoomTo(start - margin, end + margin);
	if (lane) {
		view.expanded.add(lane);
		showLanes();
		if (lane.top < scroller.scrollTop || lane.bottom > scroller.scrollTop + view.height)
			scroller.scrollTop = Math.min(lane.top, (lane.top + lane.bottom - view.height) / 2);
	}
}

/* With no search, the list has the spans; with no spans, the longest stretches of any thread. */
function search(query) {
	const spans = LANES.flatMap(lane => lane.spans);

	view.search = query ? new Search(query) : null;
	listed = view.search?.results ?? longestFirst(spans.length ? spans :
		LANES.flatMap(lane => lane.pieces.filter(piece => piece.stack)));
	showList(view.search ? `${countText(listed.length, "match", "matches")}, the longest first` :
		spans.length ? `${countText(spans.length, "span")}, the slowest first` :
			"The longest stretches in one stack", listed);
	drawOverview();
	select(view.selected);
}

function stepThroughList(by) {
	const index = listed.indexOf(view.selected);

	if (listed.length)
		goTo(listed.at(index < 0 ? Math.min(by, 0) : (index + by) % listed.length));
	document.querySelector("#results .current")?.scrollIntoView({ block: "nearest" });
}

function resize() {
	const [start, end] = view.x.domain();

	view.width = Math.max(scroller.clientWidth - document.getElementById("labels").offsetWidth, 1);
	view.height = scroller.clientHeight;
	whole.range([0, view.width]);
	d3.selectAll("#overview, #axis").style("width", `${view.width}px`);
	zoom.extent([[0, 0], [view.width, 0]]).translateExtent([[0, 0], [view.width, 0]]);
	brush.extent([[0, 0], [view.width, document.getElementById("overview").clientHeight]]);
	overview.call(brush);
	zoomTo(start, end);
	drawOverview();
}

function itemUnder(event) {
	const [x, y] = d3.pointer(event, canvas.node());
	const isNear = item => !item.isMinor && Math.abs(view.x(item.end) - x) < 3;

	return BREAKS.find(isNear) ?? itemAt(x, y);
}

function hover(event) {
	const item = event.buttons ? null : itemUnder(event);
	const time = Math.min(Math.max(view.x.invert(d3.pointer(event)[0]), 0), DATA.length);
	const tooltip = d3.select("#tooltip").property("hidden", !item);

	d3.select("#pointer").text(`+${(time / 1e9).toFixed(9)} s \u00b7 ${wallText(time)}`);
	if (!item)
		return;

	tooltip.text([
		titleOf(item).slice(0, 400),
		item.end > item.start && durationText(item.end - item.start),
		timeText(item.start, item.bound),
		item.waker && `woken by ${NAMES[item.waker.name]}`,
	].filter(Boolean).join("\n")).style("left", 0);

	const { offsetWidth, offsetHeight } = tooltip.node();

	tooltip.style("left", `${Math.min(event.clientX + 14, innerWidth - offsetWidth)}px`)
		.style("top", `${Math.min(event.clientY + 14, innerHeight - offsetHeight)}px`);
}

function measure({ subject, sourceEvent }) {
	const times = [subject.x, d3.pointer(sourceEvent, canvas.node())[0]]
		.map(x => Math.round(view.x.copy().clamp(true).invert(x)));

	select({ kind: "range", lane: laneAt(subject.y), start: d3.min(times), end: d3.max(times) });
}

function panBy(pixels) {
	canvas.call(zoom.translateBy, -pixels / d3.zoomTransform(canvas.node()).k, 0);
}

const KEYS = new Map([
	["w+=", () => canvas.call(zoom.scaleBy, 2)],
	["s-", () => canvas.call(zoom.scaleBy, 1 / 2)],
	["a", () => panBy(-view.width / 5)],
	["d", () => panBy(view.width / 5)],
	["0", () => zoomTo(0, DATA.length)],
	["f", () => view.selected && goTo(view.selected)],
	["n", () => stepThroughList(1)],
	["p", () => stepThroughList(-1)],
	["/", () => document.getElementById("search").select()],
].flatMap(([keys, action]) => [...keys].map(key => [key, action])));

function pressKey(event) {
	if (event.target.id === "search") {
		if (event.key === "Enter")
			stepThroughList(event.shiftKey ? -1 : 1);
	} else if (event.key === "Escape") {
		select(null);
	} else if (KEYS.has(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
		event.preventDefault();
		KEYS.get(event.key)();
	}
}

function isSideways(event) {
	return Math.abs(event.deltaX) > Math.abs(event.deltaY);
}

function listen() {
	zoom.filter(event => !event.button && !event.shiftKey && !isSideways(event))
		.on("zoom", ({ transform, sourceEvent }) => {
			view.x = transform.rescaleX(whole);
			if (sourceEvent?.type === "mousemove")
				scroller.scrollTop -= sourceEvent.movementY;
			if (!overview.classed("moving"))
				overview.call(brush.move, transform.k > 1 ? view.x.domain().map(whole) : null);
			d3.select("#tooltip").property("hidden", true);
			redraw();
		})
		.on("end", ({ sourceEvent: event }) =>
			showLanes(laneAt(event?.clientY ? d3.pointer(event, canvas.node())[1] : 0)));
	brush.on("brush end", ({ type, selection, sourceEvent }) => {
		if (!sourceEvent)
			return;
		overview.classed("moving", true);
		zoomTo(...(selection ?? whole.range()).map(whole.invert));
		overview.classed("moving", type !== "end");
	});

	canvas.call(d3.drag().container(canvas.node()).filter(event => event.shiftKey)
		.subject(({ x, y }) => ({ x, y })).on("drag", measure))
		.call(zoom).on("dblclick.zoom", null)
		.on("wheel.move", event => {
			event.preventDefault();
			panBy(isSideways(event) ? event.deltaX : event.shiftKey ? event.deltaY : 0);
		}, { passive: false })
		.on("click", event => select(itemUnder(event)))
		.on("dblclick", () => view.selected && goTo(view.selected))
		.on("mousemove", hover)
		.on("mouseleave", () => d3.select("#tooltip").property("hidden", true));

	d3.select("#zoom-in").on("click", KEYS.get("w"));
	d3.select("#zoom-out").on("click", KEYS.get("s"));
	d3.select("#zoom-all").on("click", KEYS.get("0"));
	d3.select("#all-threads").on("change", () => showLanes());
	d3.select("#search").on("input", event => search(event.target.value));
	d3.select(scroller).on("scroll", redraw);
	d3.select(window).on("keydown", pressKey);
	new ResizeObserver(resize).observe(scroller);
}

function start() {
	document.title = `${printable(DATA.recording)} - perf clocks timeline`;
	d3.select("#title").text(printable(DATA.recording));
	d3.select("#summary").text(`${durationText(DATA.length)}, ` +
		`${countText(LANES.filter(lane => lane.tid > 0).length, "thread")}, ` +
		countText(BREAKS.length, "clock break"));
	d3.select("#notes").selectAll("div").data(DATA.notes).join("div").text(note => note);
	STATES.slice(0, -1).forEach(({ name }, state) => addSwatch(d3.select("#legend"), state, name));

	/* Show all stacks if there is room for them. */
	view.expanded = new Set(LANES);
	if (layOut() > scroller.clientHeight && LANES.length > 1)
		view.expanded.clear();

	listen();
	resize();
	search("");
}

start();
