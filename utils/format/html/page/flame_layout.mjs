// Where the boxes of a flame graph go.

import {pathTo} from './boxes.mjs';

/** @typedef {import('./boxes.mjs').Box} Box */
/** @typedef {{box: Box | null, x: number, width: number}} Slot No box: many too thin to draw. */

const THINNEST_BOX = 1.5;
/** Rows out of view are laid out too, for a true scroll bar, until they have taken this much. */
const SPARE_WORK = 100000;

export class FlameLayout {
	/** @param {import('./boxes.mjs').BoxTree} tree @param {Box} zoomed @param {number} width */
	constructor(tree, zoomed, width) {
		this.tree = tree;
		this.width = width;
		this.scale = width / zoomed.weight;
		/** @type {Slot[][]} */
		this.rows = zoomed.weight ? pathTo(zoomed).map(box => [{box, x: 0, width}]) : [];
		this.isComplete = !zoomed.weight;
		this.lastWork = tree.work + SPARE_WORK;
	}

	/** @param {Slot[]} row */
	rowBelow(row) {
		/** @type {Slot[]} */
		const below = [];

		for (let {box: parent, x} of row) {
			let rest = 0;

			for (const box of parent ? this.tree.childrenOf(parent) : []) {
				const width = box.weight * this.scale;

				if (width < THINNEST_BOX) {
					rest += width;
					continue;
				}
				below.push({box, x, width});
				x += width;
			}
			if (rest >= THINNEST_BOX)
				below.push({box: null, x, width: rest});
		}
		return below;
	}

	/** @param {number} rowCount */
	extendTo(rowCount) {
		const {rows} = this;

		while (!this.isComplete &&
		       (rows.length < rowCount || this.tree.work < this.lastWork)) {
			const below = this.rowBelow(rows[rows.length - 1]);

			this.isComplete = !below.length;
			if (below.length)
				rows.push(below);
		}
	}

	/** @param {number} x @param {number} depth */
	slotAt(x, depth) {
		return this.rows[depth]?.find(slot => x >= slot.x && x < slot.x + slot.width);
	}

	/** @param {Box} box */
	slotOf(box) {
		return this.rows[box.depth]?.find(slot => slot.box === box);
	}

	/**
	 * The drawn box next to `box` in its row.
	 * @param {Box} box @param {number} step 1 or -1
	 */
	beside(box, step) {
		const boxes = (this.rows[box.depth] ?? []).map(slot => slot.box).filter(Boolean);

		return boxes[boxes.indexOf(box) + step];
	}
}
