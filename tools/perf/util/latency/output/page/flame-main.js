// SPDX-License-Identifier: GPL-2.0
/* A page with one flame graph. html.h describes its data. The address has the zoom and search. */
"use strict";
/* global FlameGraph, FlameNode, STATE_NAMES, addSwatch, byId, countText, durationText, element */
/* global printable */

const PROFILE = JSON.parse(byId("data").firstChild.data), root = new FlameNode("all");
const names = PROFILE.names.map(printable), searchBox = byId("search");

for (const [ns, state, ...frames] of PROFILE.stacks)
	root.add(frames.map(number => names[number]), ns, state);
for (const [ns, , ...frames] of PROFILE.ordinary ?? [])
	root.addOrdinary(frames.map(number => names[number]), ns);

const graph = new FlameGraph(byId("flame"), root, () => history.pushState(null, "", address()));
let found = [];

function address() {
	return `#${new URLSearchParams({ zoom: graph.top.place, q: searchBox.value })}`;
}

function search() {
	const result = graph.search(searchBox.value);

	found = result.found;
	byId("count").textContent = !searchBox.value ? "" :
		`${countText(found.length, "match", "matches")}, ${durationText(result.ns)}, ` +
		`${(100 * result.ns / (root.ns || 1)).toFixed(1)}%`;
}

function followAddress() {
	const wanted = new URLSearchParams(location.hash.slice(1));

	searchBox.value = wanted.get("q") ?? "";
	graph.zoom(root.at(wanted.get("zoom") ?? ""));
	search();
}

searchBox.oninput = () => {
	search();
	history.replaceState(null, "", address());
};
searchBox.onkeydown = event => {
	if (event.key === "Enter" && found.length)
		graph.reveal(found[(found.indexOf(graph.current) + 1) % found.length]);
	if (event.key === "Escape") {
		event.preventDefault();
		graph.frames.focus();
	}
};
addEventListener("keydown", event => {
	if (event.key === "/" && event.target !== searchBox) {
		event.preventDefault();
		searchBox.select();
	}
});
addEventListener("popstate", followAddress);
byId("zoom-all").onclick = () => graph.choose(root);

document.title = byId("title").textContent = printable(PROFILE.title);
byId("summary").textContent = printable(PROFILE.summary ?? "");
Object.values(PROFILE.notes ?? []).forEach(note =>
	element(byId("notes"), "p", "note", printable(note)));
STATE_NAMES.forEach((name, state) => root.byState[state] && addSwatch(byId("legend"), name));
followAddress();
