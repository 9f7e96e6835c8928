// SPDX-License-Identifier: GPL-2.0
/*
 * A flame graph, with callers above their callees and the widest first. It needs only text.js
 * and theme.css. A box has the colour of the state that has most of its time.
 */
"use strict";
/* global STATE_NAMES, durationText, element */
/* exported FlameGraph, FlameNode */

const FLAME_ROW = 18;

class FlameNode {
	constructor(name, parent = null) {
		Object.assign(this, { name, parent, ns: 0, ordinaryNs: 0, byName: new Map() });
		this.depth = parent ? parent.depth + 1 : 0;
		this.byState = STATE_NAMES.map(() => 0);
	}

	/* Add @ns in @state, an enum thread_state, below the frames @names, outermost first. */
	add(names, ns, state) {
		for (let node = this, i = 0; node; i++) {
			node.ns += ns;
			node.byState[state] += ns;
			if (i < names.length && !node.byName.has(names[i]))
				node.byName.set(names[i], new FlameNode(names[i], node));
			node = i < names.length && node.byName.get(names[i]);
		}
	}

	/* Of what has been added below the frames @names, ordinary requests take @ns. */
	addOrdinary(names, ns) {
		for (let node = this, i = 0; node; node = node.byName.get(names[i++]))
			node.ordinaryNs += ns;
	}

	/* This is for a tree that is complete. */
	get children() {
		return this.sorted ??= [...this.byName.values()].sort((a, b) => b.ns - a.ns);
	}

	/* The place of each of its callers among their siblings, and its own, such as "0.2.1". */
	get place() {
		const index = this.parent?.children.indexOf(this);

		return this.depth > 1 ? `${this.parent.place}.${index}` : String(index ?? "");
	}

	/* The node at @place, or the nearest above it that exists. */
	at(place) {
		return (place.match(/\d+/g) ?? []).reduce((node, i) => node.children[i] ?? node, this);
	}
}

class FlameGraph {
	/*
	 * Draw @root at the end of the element @parent. @onZoom is told when the reader zooms.
	 * A frame whose name @isStrong gets the class "strong".
	 */
	constructor(parent, root, onZoom = () => {}, isStrong = () => false) {
		Object.assign(this, { root, onZoom, isStrong, top: root, current: root, wanted: "" });
		this.frames = element(parent, "div", "flame-frames");
		this.status = element(parent, "div", "flame-status");
		Object.assign(this.frames, {
			tabIndex: 0, role: "tree",
			ariaLabel: "Flame graph. The arrow keys move, Enter zooms in and Escape zooms out.",
			onclick: ({ target }) => target.node && this.choose(target.node),
			onmouseover: ({ target }) => this.describe(target.node),
			onmouseleave: () => this.describe(),
			onfocus: () => this.describe(this.current),
			onkeydown: event => this.press(event),
		});
		new ResizeObserver(() => this.width === this.frames.clientWidth ||
			requestAnimationFrame(() => this.draw())).observe(this.frames);
		this.draw();
	}

	/* Give @node the whole width. */
	zoom(node) {
		this.top = this.current = node;
		this.draw();
	}

	choose(node) {
		this.zoom(node);
		this.onZoom(node);
	}

	matches(node) {
		return this.wanted && node.parent && node.name.toLowerCase().includes(this.wanted);
	}

	/* Mark the frames that have @text, in any case. Returns them, and their time together. */
	search(text) {
		const found = [];
		const visit = node => {
			const isFound = this.matches(node) && found.push(node);
			const below = node.children.reduce((ns, child) => ns + visit(child), 0);

			return isFound ? node.ns : below;
		};

		this.wanted = text.toLowerCase();
		this.draw();
		return { found, ns: text ? visit(this.root) : 0 };
	}

	addBox(node, left, width, isAbove) {
		const isFound = this.matches(node);
		const box = element(this.frames, "div", isFound ? "found" : isAbove ? "above" : "",
			width * this.width > 24 ? node.name : "");
		const state = STATE_NAMES[node.byState.indexOf(Math.max(...node.byState))];

		Object.assign(box, { node, role: "treeitem", ariaLevel: node.depth + 1 });
		box.classList.toggle("strong", this.isStrong(node.name));
		box.ariaLabel = `${node.name}, ${durationText(node.ns)}`;
		box.style.cssText = `top: ${node.depth * FLAME_ROW}px; left: ${100 * left}%;` +
			`width: ${100 * width}%; --ordinary: ${100 * node.ordinaryNs / node.ns || 0}%;` +
			`--state: var(--${state}); --depth: ${34 + node.depth % 2 * 9}%`;
		this.boxes.set(node, box);
		this.nrRows = Math.max(this.nrRows, node.depth + 1);
	}

	/* What is narrower than a pixel is left out until a zoom makes it wider. */
	addTree(node, left) {
		this.addBox(node, left, node.ns / this.top.ns);
		for (const child of node.children) {
			if (!(child.ns / this.top.ns * this.width >= 1))
				break;
			this.addTree(child, left);
			left += child.ns / this.top.ns;
		}
	}

	draw() {
		Object.assign(this, { width: this.frames.clientWidth, boxes: new Map(), nrRows: 0 });
		this.frames.replaceChildren();
		for (let node = this.top.parent; node; node = node.parent)
			this.addBox(node, 0, 1, true);
		this.addTree(this.top, 0);
		this.frames.style.height = `${this.nrRows * FLAME_ROW}px`;
		this.mark(this.current);
		this.describe();
	}

	mark(node) {
		this.boxes.get(this.current)?.classList.remove("current");
		this.current = node;
		this.boxes.get(node)?.classList.add("current");
		this.frames.ariaActiveDescendantElement = this.boxes.get(node) ?? null;
	}

	/* Make @node the current one and bring it into view, with a zoom if it is not drawn. */
	reveal(node) {
		if (!this.boxes.has(node))
			this.choose(node);
		this.mark(node);
		this.describe(node);
		this.boxes.get(node).style.scrollMargin = "50px";
		this.boxes.get(node).scrollIntoView({ block: "nearest" });
	}

	describe(node = this.current) {
		const states = STATE_NAMES.map((name, state) => [name, node.byState[state]])
			.filter(([, ns]) => ns > 0);

		this.status.replaceChildren();
		element(this.status, "b", "", node.name);
		this.status.append(` ${durationText(node.ns)}, ` +
			`${(100 * node.ns / (this.root.ns || 1)).toFixed(1)}%: ` + states.map(([name, ns]) =>
			states.length > 1 ? `${name} ${durationText(ns)}` : name).join(", "));
		if (this.root.ordinaryNs)
			this.status.append(`; ordinarily ${durationText(node.ordinaryNs)}, so ` +
				`${durationText(Math.abs(node.ns - node.ordinaryNs))} ` +
				(node.ns < node.ordinaryNs ? "less" : "more"));
	}

	press(event) {
		const { current } = this, siblings = current.parent?.children ?? [];
		const next = {
			ArrowUp: () => current.parent,
			ArrowDown: () => current.children[0],
			ArrowLeft: () => siblings[siblings.indexOf(current) - 1],
			ArrowRight: () => siblings[siblings.indexOf(current) + 1],
			Home: () => this.root,
			Enter: () => this.choose(current),
			Escape: this.top.parent && (() => this.choose(this.root)),
		}[event.key];

		if (!next || event.altKey || event.ctrlKey || event.metaKey)
			return;
		event.preventDefault();
		event.stopPropagation();
		this.reveal(next() ?? this.current);
	}
}
