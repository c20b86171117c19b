// Adds up the samples that the reader has selected.

/** @typedef {import('./profile.mjs').Profile} Profile */
/** @typedef {{from: number, to: number}} Range It holds `from`, and not `to`. */

/**
 * @typedef {object} Selection
 * @property {number} event
 * @property {Range | null} range
 * @property {Set<number>} threads all of them, if it is empty
 */

/** Samples and their weight, by node or by function. */
class Amounts {
	/** @param {number} length */
	constructor(length) {
		this.samples = new Float64Array(length);
		this.weight = new Float64Array(length);
	}
}

/** @typedef {{self: Amounts, total: Amounts}} Costs */

/**
 * @param {Profile} profile @param {Selection} selection
 * @param {number} [side] of a comparison
 * @returns {Costs} by node
 */
export function nodeCosts({samples, nodes, sides}, {event, range, threads}, side) {
	const {parent} = nodes;
	const self = new Amounts(parent.length), total = new Amounts(parent.length);
	const runs = side === undefined ? 1 : sides.runs[side];

	for (let i = 0; i < samples.node.length; i++) {
		if (samples.event[i] !== event ||
		    (side !== undefined && samples.side[i] !== side) ||
		    (range && (samples.time[i] < range.from || samples.time[i] >= range.to)) ||
		    (threads.size && !threads.has(samples.thread[i])))
			continue;
		self.samples[samples.node[i]] += samples.count[i];
		self.weight[samples.node[i]] += samples.weight[i] / runs;
	}
	total.samples.set(self.samples);
	total.weight.set(self.weight);
	for (let node = parent.length - 1; node > 0; node--) {
		total.samples[parent[node]] += total.samples[node];
		total.weight[parent[node]] += total.weight[node];
	}
	return {self, total};
}

/** @param {Profile} profile @param {Costs} byNode @returns {Costs} by function */
export function functionCosts({nodes, functions}, byNode) {
	const self = new Amounts(functions.name.length), total = new Amounts(functions.name.length);

	for (let node = 0; node < nodes.functionId.length; node++) {
		const id = nodes.functionId[node];

		self.samples[id] += byNode.self.samples[node];
		self.weight[id] += byNode.self.weight[node];
		if (nodes.outermost[node]) {
			total.samples[id] += byNode.total.samples[node];
			total.weight[id] += byNode.total.weight[node];
		}
	}
	return {self, total};
}

/**
 * The cost of the samples that have a marked function on their stack, each counted once.
 * @param {Profile} profile @param {Costs} byNode @param {Uint8Array} marked by function
 */
export function markedCost({nodes}, {self}, marked) {
	const inside = new Uint8Array(nodes.parent.length), cost = {samples: 0, weight: 0};

	for (let node = 1; node < inside.length; node++) {
		inside[node] = inside[nodes.parent[node]] | marked[nodes.functionId[node]];
		cost.samples += inside[node] * self.samples[node];
		cost.weight += inside[node] * self.weight[node];
	}
	return cost;
}
