// The flame graph: drawing it, and following the pointer and the keys.

import {byId, element, hideTooltip, showTooltip} from './dom.mjs';
import {FlameLayout} from './flame_layout.mjs';
import {Surface} from './surface.mjs';
import {colour} from './theme.mjs';

/** @typedef {import('./boxes.mjs').Box} Box */
/** @typedef {import('./boxes.mjs').BoxTree} BoxTree */

/**
 * What boxes mean: that differs between a profile and a comparison.
 * @typedef {object} Look
 * @property {(box: Box) => string} colourOf
 * @property {(box: Box) => HTMLElement[]} describe
 */

const ROW_HEIGHT = 19;
const LABEL_MARGIN = 4, NARROWEST_LABELLED = 22;
/** Such as "std::" or "java.", but not the "f." of "f.cold" or the "app." of "app.js:3". */
const QUALIFIER = /^…?(([\w$]+(<>)?|\(anonymous namespace\))::|[\w$]+\.(?=[\w$]+\.[A-Za-z<]))/;
/** How many stay in view above a box that is zoomed to, and below the last label. */
const ROWS_OF_CONTEXT = 3;

/** @param {number} x */
function snap(x) {
	return Math.round(x * devicePixelRatio) / devicePixelRatio;
}

export class FlameGraph {
	/** @param {BoxTree} tree @param {Look} look @param {(box: Box) => void} onZoom */
	constructor(tree, look, onZoom) {
		this.surface = new Surface(byId('flame'), () => this.paint());
		this.tree = tree;
		this.look = look;
		this.onZoom = onZoom;
		this.zoomed = tree.root;
		this.layout = new FlameLayout(tree, tree.root, 0);
		/**
		 * The box under the pointer, or that the keys have reached.
		 * @type {Box | null}
		 */
		this.current = null;
		/**
		 * By function.
		 * @type {Uint8Array | null}
		 */
		this.found = null;
		/**
		 * By node.
		 * @type {Uint8Array | null}
		 */
		this.waysToFound = null;
		this.listen();
	}

	/**
	 * Keeps the zoom if the new tree has the same root.
	 * @param {BoxTree} tree @param {Look} look
	 */
	show(tree, look) {
		const {inverted, focus} = this.tree.shape;
		const isAlike = tree.shape.inverted === inverted && tree.shape.focus === focus;

		this.tree = tree;
		this.look = look;
		this.current = null;
		this.highlight(this.found);
		this.zoom(isAlike ? tree.follow(this.zoomed) : tree.root, !isAlike);
	}

	/** @param {Uint8Array | null} found */
	highlight(found) {
		this.found = found;
		this.waysToFound = found && this.tree.waysTo(found);
		this.surface.repaintSoon();
	}

	/** @param {Box} box */
	zoom(box, scrolls = true) {
		this.zoomed = box;
		this.layout = new FlameLayout(this.tree, box, this.surface.width);
		if (scrolls) {
			const top = Math.max(box.depth - ROWS_OF_CONTEXT, 0) * ROW_HEIGHT;

			this.layOutTo(top + this.surface.height);
			this.surface.reveal(top, top + this.surface.height);
		}
		hideTooltip();
		this.surface.repaintSoon();
		this.onZoom(box);
	}

	/** @param {number} bottom */
	layOutTo(bottom) {
		if (this.layout.width !== this.surface.width)
			this.layout = new FlameLayout(this.tree, this.zoomed, this.surface.width);
		// A window more, so that there is always somewhere to scroll to.
		this.layout.extendTo((bottom + innerHeight) / ROW_HEIGHT);
		const {rows} = this.layout;
		const lastLabelled =
			rows.map(row => row.some(slot => slot.width > NARROWEST_LABELLED))
				.lastIndexOf(true);

		// Thin spikes are left to the scroll bar, so that they do not push the table away.
		this.surface.scroller.style.setProperty(
			'--labelled', `${(lastLabelled + 1 + ROWS_OF_CONTEXT) * ROW_HEIGHT}px`);
		this.surface.setExtent(rows.length * ROW_HEIGHT);
	}

	paint() {
		const {surface} = this;

		this.layOutTo(surface.top + surface.height);
		const context = surface.begin(), first = Math.floor(surface.top / ROW_HEIGHT);
		const last = Math.ceil((surface.top + surface.height) / ROW_HEIGHT);

		this.layout.rows.slice(first, last).forEach((row, i) => {
			for (const slot of row)
				this.paintSlot(slot, (first + i) * ROW_HEIGHT);
		});
		const slot = this.current && this.layout.slotOf(this.current);

		if (this.current && slot) {
			context.globalAlpha = 1;
			context.strokeStyle = colour('text');
			context.strokeRect(slot.x + 0.5, this.current.depth * ROW_HEIGHT + 0.5,
					   Math.max(slot.width - 2, 1), ROW_HEIGHT - 2);
		}
		byId('no-samples').hidden = this.tree.root.weight > 0;
	}

	/**
	 * In a search, what leads to a match stays bright, since the match may be too thin to see.
	 * @param {Box | null} box
	 */
	isFaint(box) {
		const ways = this.waysToFound;

		if (!box)
			return false;
		return ways ? !box.nodes.some(node => ways[node]) : box.depth < this.zoomed.depth;
	}

	/** @param {import('./flame_layout.mjs').Slot} slot @param {number} y */
	paintSlot({box, x, width}, y) {
		const {context} = this.surface, left = snap(x), gap = width > 3 ? 1 : 0;
		const isFound = Boolean(box && this.found?.[box.functionId]);
		const isFaint = this.isFaint(box);

		context.globalAlpha = isFaint ? 0.3 : 1;
		context.fillStyle = isFound ? colour('found')
				    : box   ? this.look.colourOf(box)
					    : colour('thin');
		context.fillRect(left, y, Math.max(snap(x + width) - left - gap, 1),
				 ROW_HEIGHT - 1);
		if (!box)
			return;
		context.globalAlpha = isFaint ? 0.6 : 1;
		context.fillStyle = colour(isFound ? 'on-found' : 'on-box');
		if (width > NARROWEST_LABELLED)
			this.label(box, left + LABEL_MARGIN, y + ROW_HEIGHT / 2,
				   width - 1.5 * LABEL_MARGIN);
	}

	/**
	 * A name that is too long loses its namespaces first.
	 * @param {Box} box @param {number} x @param {number} y @param {number} room
	 */
	label(box, x, y, room) {
		let name = this.tree.profile.functions.name[box.functionId];

		while (QUALIFIER.test(name) && this.surface.context.measureText(name).width > room)
			name = name.replace(QUALIFIER, '…');
		this.surface.write(name, x, y, room);
	}

	/** @param {MouseEvent} event */
	slotUnder(event) {
		const {x, y} = this.surface.pointOf(event);

		return this.layout.slotAt(x, Math.floor(y / ROW_HEIGHT));
	}

	/** @param {Box | null} box */
	setCurrent(box) {
		if (box !== this.current)
			this.surface.repaintSoon();
		this.current = box;
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const slot = this.slotUnder(event);

		this.setCurrent(slot?.box ?? null);
		this.surface.canvas.style.cursor = slot?.box ? 'pointer' : '';
		if (slot?.box)
			showTooltip(event, this.look.describe(slot.box));
		else if (slot)
			showTooltip(event, [element('div', 'muted',
						    'Many functions, each too thin to draw')]);
		else
			hideTooltip();
	}

	/**
	 * The end of the widest path down from `box`.
	 * @param {Box} box
	 */
	deepest(box) {
		for (let next; (next = this.tree.childrenOf(box)[0]);)
			box = next;
		return box;
	}

	/** @param {Box} box */
	moveTo(box) {
		const y = box.depth * ROW_HEIGHT;

		this.layOutTo(y);
		if (!this.layout.slotOf(box))
			this.zoom(box.parent ?? box);
		this.surface.reveal(y, y + 2 * ROW_HEIGHT);
		this.setCurrent(box);
		// Scrolling hides the tooltip, and its event comes before the next frame.
		requestAnimationFrame(() => {
			const x = this.layout.slotOf(box)?.x ?? 0;

			showTooltip(this.surface.inWindow(x, y + ROW_HEIGHT / 2),
				    this.look.describe(box));
		});
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const box = this.current ?? this.zoomed;
		/** @type {Record<string, () => Box | null | undefined>} */
		const moves = {
			ArrowUp: () => box.parent,
			ArrowDown: () => this.tree.childrenOf(box)[0],
			ArrowLeft: () => this.layout.beside(box, -1),
			ArrowRight: () => this.layout.beside(box, 1),
			Home: () => this.tree.root,
			End: () => this.deepest(box),
		};

		if (event.altKey || event.ctrlKey || event.metaKey)
			return;
		if (event.key === 'Enter')
			this.zoom(box);
		else if (event.key in moves)
			this.moveTo(moves[event.key]() ?? box);
		else
			return;
		event.preventDefault();
	}

	listen() {
		const {canvas, scroller} = this.surface;
		const leave = () => {
			this.setCurrent(null);
			hideTooltip();
		};

		canvas.addEventListener('mousemove', event => this.hover(event));
		canvas.addEventListener('mouseleave', leave);
		canvas.addEventListener('click', event => {
			const box = this.slotUnder(event)?.box;

			if (box)
				this.zoom(box);
		});
		scroller.addEventListener('keydown', event => this.press(event));
		scroller.addEventListener('blur', leave);
	}
}
