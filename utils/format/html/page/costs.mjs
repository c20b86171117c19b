// Adds up the samples that the reader has selected.

import {arrayFor} from './columns.mjs';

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
	/** @param {number} length @param {number} [mostSamples] */
	constructor(length, mostSamples = Infinity) {
		this.samples = new (arrayFor(mostSamples))(length);
		this.weight = new Float64Array(length);
	}
}

/** @param {Profile} profile @param {Selection} selection @param {number | undefined} side */
function addSamples({samples, nodes, sides, mostSamples}, {event, range, threads}, side) {
	const sums = new Amounts(nodes.parent.length, mostSamples), hasThreads = threads.size > 0;
	const {node, time, count, weight} = samples,
				  runs = side === undefined ? 1 : sides.runs[side];

	for (let i = 0; i < node.length; i++) {
		if (samples.event[i] !== event ||
		    (side !== undefined && samples.side[i] !== side) ||
		    (range && (time[i] < range.from || time[i] >= range.to)) ||
		    (hasThreads && !threads.has(samples.thread[i])))
			continue;
		sums.samples[node[i]] += count[i];
		sums.weight[node[i]] += weight[i] / runs;
	}
	return sums;
}

/** @param {import('./columns.mjs').Numbers} parent @param {Amounts} amounts */
function addToParents(parent, {samples, weight}) {
	for (let node = parent.length - 1; node > 0; node--) {
		samples[parent[node]] += samples[node];
		weight[parent[node]] += weight[node];
	}
}

/** What the selected samples cost, by node. */
export class Costs {
	/** @type {Amounts | undefined} */
	#self;

	/**
	 * @param {Profile} profile @param {Selection} selection @param {number} [side] of a
	 *         comparison
	 */
	constructor(profile, selection, side) {
		this.addSamples = () => addSamples(profile, selection, side);
		this.total = this.addSamples();
		addToParents(profile.nodes.parent, this.total);
	}

	/** Few views need it, and fresh memory is slow. */
	get self() {
		return this.#self ??= this.addSamples();
	}
}

/** @param {Profile} profile @param {Costs} costs */
export function functionCosts({nodes: {parent, functionId}, outermost, functions}, costs) {
	const self = new Amounts(functions.name.length), total = new Amounts(functions.name.length);
	const {samples, weight} = costs.total;

	for (let node = 1; node < parent.length; node++) {
		const id = functionId[node], caller = functionId[parent[node]];

		self.samples[id] += samples[node];
		self.weight[id] += weight[node];
		self.samples[caller] -= samples[node];
		self.weight[caller] -= weight[node];
		total.samples[id] += outermost[node] * samples[node];
		total.weight[id] += outermost[node] * weight[node];
	}
	return {self, total};
}

/**
 * The cost of the samples that have a marked function on their stack, each counted once.
 * @param {Profile} profile @param {Costs} costs @param {Uint8Array} marked by function
 */
export function markedCost({nodes: {parent, functionId}}, {total}, marked) {
	const inside = new Uint8Array(parent.length), cost = {samples: 0, weight: 0};

	for (let node = 1; node < parent.length; node++) {
		inside[node] = inside[parent[node]] | marked[functionId[node]];
		if (inside[node] && !inside[parent[node]]) {
			cost.samples += total.samples[node];
			cost.weight += total.weight[node];
		}
	}
	return cost;
}
