// SPDX-License-Identifier: GPL-2.0
/* The mouse and the keyboard. */
"use strict";
/* global d3, BREAKS, DATA, brush, canvas, list, plot, scroller, view, whole, zoom */
/* global byId, choose, drawList, durationText, filter, followAddress, forgetColours */
/* global goTo, itemAt, laneAt, redraw, resize, reveal, showLanes, spanInPlot, stepThroughList */
/* global redrawAll, textOf, timeText, titleOf, toggle, wallText, zoomTo */
/* exported listen */

function itemUnder(event) {
	const [x, y] = d3.pointer(event, canvas.node());
	const isNear = item => !item.isMinor && Math.abs(view.x(item.end) - x) < 3;

	return BREAKS.find(isNear) ?? itemAt(x, y);
}

function showTooltip(event, item) {
	const tooltip = d3.select("#tooltip").property("hidden", !item);

	if (!item)
		return;

	tooltip.text([
		titleOf(item).slice(0, 400),
		item.end > item.start && durationText(item.end - item.start),
		timeText(item.start, item.bound),
		item.wake && `woken by ${textOf(item.wake.name)}`,
	].filter(Boolean).join("\n")).style("left", 0);

	const { offsetWidth, offsetHeight } = tooltip.node();

	tooltip.style("left", `${Math.min(event.clientX + 14, innerWidth - offsetWidth)}px`)
		.style("top", `${Math.min(event.clientY + 14, innerHeight - offsetHeight)}px`);
}

function hover(event) {
	const time = Math.min(Math.max(view.x.invert(d3.pointer(event)[0]), 0), DATA.length);

	byId("pointer").textContent = `+${(time / 1e9).toFixed(9)} s \u00b7 ${wallText(time)}`;
	showTooltip(event, event.buttons ? null : itemUnder(event));
}

function rangeOf(lane, pixels) {
	const times = pixels.map(x => Math.round(view.x.copy().clamp(true).invert(x)));

	return { kind: "range", lane, start: d3.min(times), end: d3.max(times) };
}

/* The lanes keep their order until the drag is over. */
function measure({ type, subject, sourceEvent }) {
	const range = rangeOf(subject.lane, [subject.x, d3.pointer(sourceEvent, canvas.node())[0]]);

	view.dragged = type === "end" ? null : range;
	if (type === "end" && range.end > range.start)
		choose(range);
	redraw();
}

function panBy(pixels) {
	canvas.call(zoom.translateBy, -pixels / d3.zoomTransform(canvas.node()).k, 0);
}

function currentLane() {
	return view.lanes.includes(view.current) ? view.current : laneAt(0);
}

function moveToLane(by) {
	const index = view.lanes.indexOf(currentLane()) + by;

	view.current = view.lanes[Math.min(Math.max(index, 0), view.lanes.length - 1)];
	if (view.current)
		reveal(view.current.top, view.current.bottom);
}

function scrollLanes(pages) {
	scroller.scrollTop += pages * view.height * 0.9;
	redraw();
	view.current = laneAt(Math.min(view.height / 2, 20));
}

/* By the id of the element that has the focus. Those of "" work wherever no text is typed. */
const KEYS = {
	"": {
		"w + =": () => canvas.call(zoom.scaleBy, 2),
		"s -": () => canvas.call(zoom.scaleBy, 1 / 2),
		"a": () => panBy(-view.width / 5),
		"d": () => panBy(view.width / 5),
		"0": () => zoomTo(0, DATA.length),
		"f": () => view.selected && goTo(view.selected),
		"m": () => currentLane() && choose(rangeOf(currentLane(), [0, view.width])),
		"n": () => stepThroughList(1),
		"p": () => stepThroughList(-1),
		"i": () => byId("details").focus(),
		"l": () => scroller.focus(),
		"/": () => byId("search").select(),
		"?": () => byId("help").togglePopover(),
		"Escape": () => byId("help").matches(":popover-open") ? byId("help").hidePopover() :
			choose(null),
	},
	search: {
		Enter: event => stepThroughList(event.shiftKey ? -1 : 1),
		ArrowDown: () => byId("results").focus(),
		Escape: () => scroller.focus(),
	},
	results: {
		"ArrowDown": () => stepThroughList(1),
		"ArrowUp": () => stepThroughList(-1),
		"PageDown": () => stepThroughList(10),
		"PageUp": () => stepThroughList(-10),
		"Home": () => stepThroughList(-Infinity),
		"End": () => stepThroughList(Infinity),
		"Enter": () => list.index < 0 ? stepThroughList(1) : byId("details").focus(),
	},
	scroller: {
		ArrowDown: () => moveToLane(1),
		ArrowUp: () => moveToLane(-1),
		ArrowLeft: () => panBy(-view.width / 5),
		ArrowRight: () => panBy(view.width / 5),
		PageDown: () => scrollLanes(1),
		PageUp: () => scrollLanes(-1),
		Home: () => moveToLane(-Infinity),
		End: () => moveToLane(Infinity),
		Enter: () => currentLane() && toggle(currentLane()),
	},
};

function actionOf(id, key) {
	return Object.entries(KEYS[id] ?? {}).find(([keys]) => keys.split(" ").includes(key))?.[1];
}

function pressKey(event) {
	const { target, key } = event, takesText = target.matches("#search, select");
	const action = (target.id && actionOf(target.id, key)) || (!takesText && actionOf("", key));

	if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
		event.preventDefault();
		action(event);
	}
}

function isSideways(event) {
	return Math.abs(event.deltaX) > Math.abs(event.deltaY);
}

function showWindow() {
	const isPart = d3.zoomTransform(canvas.node()).k > 1;

	plot.call(brush.move, isPart ? view.x.domain().map(whole) : null);
}

/* In the plot, a drag sets the time that is shown, and a click chooses a span. */
function listenToPlot() {
	const pointOf = event => d3.pointer(event.changedTouches?.[0] ?? event, plot.node());
	let from;

	brush.on("start brush end", ({ type, selection, sourceEvent }) => {
		if (!sourceEvent)
			return;

		const [x, y] = pointOf(sourceEvent);

		from = type === "start" ? x : Math.abs(x - from) < 3 ? from : NaN;
		plot.classed("moving", type !== "end");
		if (Number.isNaN(from))
			zoomTo(...(selection ?? whole.range()).map(whole.invert));
		else if (type === "end" && spanInPlot(x, y))
			goTo(spanInPlot(x, y));
		if (type === "end")
			requestAnimationFrame(showWindow);
	});
	d3.select("#plot").on("mousemove", event =>
		showTooltip(event, event.buttons ? null : spanInPlot(...pointOf(event))));
}

function listenToLanes() {
	zoom.filter(event => !event.button && !event.shiftKey && !isSideways(event))
		.on("zoom", ({ transform, sourceEvent }) => {
			view.x = transform.rescaleX(whole);
			if (sourceEvent?.type === "mousemove")
				scroller.scrollTop -= sourceEvent.movementY;
			if (!plot.classed("moving"))
				showWindow();
			showTooltip();
			redraw();
		})
		.on("end", ({ sourceEvent: event }) =>
			showLanes(laneAt(event?.clientY ? d3.pointer(event, canvas.node())[1] : 0)));

	/* The first click of two may move the lanes, so the second chooses nothing. */
	canvas.call(d3.drag().container(canvas.node()).filter(event => event.shiftKey)
		.subject(({ x, y }) => laneAt(y) && { x, y, lane: laneAt(y) }).on("drag end", measure))
		.call(zoom).on("dblclick.zoom", null)
		.on("wheel.move", event => {
			event.preventDefault();
			panBy(isSideways(event) ? event.deltaX : event.shiftKey ? event.deltaY : 0);
		}, { passive: false })
		.on("click", event => event.detail < 2 && choose(itemUnder(event) ?? null))
		.on("dblclick", () => view.selected && goTo(view.selected))
		.on("mousemove", hover);
	d3.select("#labels").on("click", ({ target }) => target.id !== "labels" &&
		toggle(view.current = d3.select(target.closest(".label")).datum()));
	d3.select(scroller).on("scroll", redraw).on("focus", () => {
		view.current = currentLane();
		redraw();
	});
	new ResizeObserver(() => requestAnimationFrame(resize)).observe(scroller);
}

function listen() {
	listenToPlot();
	listenToLanes();
	d3.selectAll("#lanes, #plot").on("mouseleave", () => showTooltip());
	for (const [id, key] of [["zoom-in", "w"], ["zoom-out", "s"], ["zoom-all", "0"]])
		byId(id).onclick = actionOf("", key);
	byId("all-threads").onchange = ({ target }) => {
		view.showsAll = target.checked;
		showLanes();
	};
	byId("search").oninput = ({ target }) => filter(target.value);
	byId("group").onchange = ({ target }) => filter(byId("search").value, Number(target.value));
	byId("results").onscroll = drawList;
	byId("rows").onclick = ({ target }) =>
		target.id !== "rows" && goTo(list.items[d3.select(target.closest("div")).datum()]);
	d3.select(window).on("keydown", pressKey).on("popstate", followAddress);
	matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
		forgetColours();
		redrawAll();
	});
}
