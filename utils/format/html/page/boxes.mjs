// The boxes of a flame graph. A box's children are worked out when it is first wide enough to
// draw, so the cost follows what is on the screen, and not the size of the profile.

import {PROCESS_KIND} from './profile.mjs';

/** @typedef {import('./costs.mjs').Costs} Costs */

/**
 * @typedef {object} Shape
 * @property {boolean} inverted callees are at the root, and their callers below
 * @property {boolean} folded a function that calls itself has one box
 * @property {number} focus the function at the root; 0 for everything
 */

export class Box {
	/** @param {number} id its function @param {Box | null} parent */
	constructor(id, parent) {
		this.functionId = id;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.weight = 0;
		/**
		 * The nodes that are merged in it.
		 * @type {number[]}
		 */
		this.nodes = [];
		/**
		 * For each of those, the node whose cost it brings.
		 * @type {number[]}
		 */
		this.origins = [];
		/** @type {Box[] | null} */
		this.children = null;
	}
}

export class BoxTree {
	/**
	 * @param {import('./profile.mjs').Profile} profile
	 * @param {Costs} costs these set the widths
	 * @param {Shape} shape
	 * @param {Costs} [others] of a comparison's other side
	 */
	constructor(profile, costs, shape, others) {
		this.profile = profile;
		this.shape = shape;
		this.widths = this.amountsIn(costs).weight;
		// A node that only the other side has takes no room, but counts in a box's change.
		this.presence = [costs, others ?? costs].map(side => this.amountsIn(side).samples);
		this.root = new Box(shape.focus, null);
		/** How many nodes have been put in boxes. */
		this.work = 0;
		this.fillRoot();
	}

	/** @param {Costs} costs */
	amountsIn(costs) {
		return this.shape.inverted && !this.shape.focus ? costs.self : costs.total;
	}

	/** @param {Box} box @param {Costs} costs */
	costOf(box, costs) {
		const {samples, weight} = this.amountsIn(costs), cost = {samples: 0, weight: 0};

		for (const origin of box.origins) {
			cost.samples += samples[origin];
			cost.weight += weight[origin];
		}
		return cost;
	}

	/** @param {number} node */
	isSampled(node) {
		return this.presence[0][node] > 0 || this.presence[1][node] > 0;
	}

	/** @param {Box} box @param {number} node @param {number} origin */
	add(box, node, origin) {
		box.nodes.push(node);
		box.origins.push(origin);
		box.weight += this.widths[origin];
		this.work++;
	}

	fillRoot() {
		const {nodes} = this.profile, {inverted, focus} = this.shape;
		const end = inverted || focus ? nodes.parent.length : 1;

		for (let node = 0; node < end; node++) {
			if (this.isSampled(node) && (!focus || (nodes.functionId[node] === focus &&
								this.profile.outermost[node])))
				this.add(this.root, node, node);
		}
	}

	/** @param {Box} box @param {(node: number, origin: number) => void} visit */
	eachCallee(box, visit) {
		const {firstChild, nextSibling, functionId: functionOf} = this.profile.nodes;
		const pending = [...box.nodes];

		for (let node; (node = pending.pop()) !== undefined;) {
			for (let callee = firstChild[node]; callee; callee = nextSibling[callee]) {

				if (this.shape.folded && functionOf[callee] === box.functionId)
					pending.push(callee);
				else if (this.isSampled(callee))
					visit(callee, callee);
			}
		}
	}

	/** @param {Box} box @param {(node: number, origin: number) => void} visit */
	eachCaller(box, visit) {
		const {parent, functionId: functionOf} = this.profile.nodes;

		box.nodes.forEach((node, i) => {
			// Below the box for everything come the sampled functions themselves.
			let caller = box.functionId ? parent[node] : node;

			while (this.shape.folded && caller > 0 &&
			       functionOf[caller] === box.functionId)
				caller = parent[caller];
			if (caller > 0)
				visit(caller, box.origins[i]);
		});
	}

	/**
	 * The widest first.
	 * @param {Box} box
	 */
	childrenOf(box) {
		if (box.children)
			return box.children;
		/** @type {Map<number, Box>} */
		const byFunction = new Map();

		this[this.shape.inverted ? 'eachCaller' : 'eachCallee'](box, (node, origin) => {
			const id = this.profile.nodes.functionId[node];
			let child = byFunction.get(id);

			if (!child)
				byFunction.set(id, child = new Box(id, box));
			this.add(child, node, origin);
		});
		box.children = [...byFunction.values()].filter(child => child.weight > 0);
		return box.children.sort((a, b) => b.weight - a.weight ||
						   a.functionId - b.functionId);
	}

	/**
	 * The weight that none of its children has.
	 * @param {Box} box
	 */
	selfWeight(box) {
		const inner = this.childrenOf(box).reduce((sum, child) => sum + child.weight, 0);

		return Math.max(box.weight - inner, 0);
	}

	/**
	 * Marks the nodes whose boxes have a marked function somewhere below.
	 * @param {Uint8Array} marked by function
	 */
	waysTo(marked) {
		const {parent, functionId} = this.profile.nodes,
			       ways = new Uint8Array(parent.length);

		if (this.shape.inverted) {
			for (let node = 1; node < ways.length; node++)
				ways[node] = ways[parent[node]] | marked[functionId[node]];
		} else {
			for (let node = ways.length - 1; node > 0; node--)
				ways[parent[node]] |= ways[node] |= marked[functionId[node]];
		}
		return ways;
	}

	/** @param {Box} box */
	isFunction(box) {
		return this.profile.functions.kind[box.functionId] !== PROCESS_KIND;
	}

	/**
	 * The box at the place that `other` has in another tree, or the nearest above it.
	 * @param {Box} other
	 */
	follow(other) {
		let box = this.root;

		for (const step of pathTo(other).slice(1)) {
			const next = this.childrenOf(box).find(child => child.functionId ===
									step.functionId);

			if (!next)
				break;
			box = next;
		}
		return box;
	}
}

/**
 * From the root to `box`.
 * @param {Box} box
 */
export function pathTo(box) {
	const path = [box];

	while (box.parent)
		path.push(box = box.parent);
	return path.reverse();
}
