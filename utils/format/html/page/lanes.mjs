// What the timeline shows: a lane for each thread, with its samples and its nested regions.

import {KINDS} from './profile.mjs';

/** @typedef {import('./profile.mjs').Profile} Profile */
/** @typedef {import('./costs.mjs').Range} Range */

/**
 * @typedef {object} Lane
 * @property {number} thread
 * @property {number} weight
 * @property {Int32Array} samples
 * @property {number[][]} levels regions by how deep they lie, each level in order of time
 */

const MOST_LEVELS = 8;

/** The rows of a table, by the value of one column. */
class Index {
	/** @param {Int32Array} keys a negative one is left out @param {number} keyCount */
	constructor(keys, keyCount) {
		const starts = new Int32Array(keyCount + 1), rows = new Int32Array(keys.length);

		for (let row = 0; row < keys.length; row++) {
			if (keys[row] >= 0)
				starts[keys[row]]++;
		}
		for (let key = 0; key < keyCount; key++)
			starts[key + 1] += starts[key];
		for (let row = keys.length - 1; row >= 0; row--) {
			if (keys[row] >= 0)
				rows[--starts[keys[row]]] = row;
		}
		this.starts = starts;
		this.rows = rows;
	}

	/** @param {number} key */
	of(key) {
		return this.rows.subarray(this.starts[key], this.starts[key + 1]);
	}
}

/**
 * Each region goes in the first level that is free.
 * @param {Profile} profile @param {Int32Array} ids
 */
function nestRegions({regions: {start, duration}}, ids) {
	/** @type {number[][]} */
	const levels = [];
	/** @type {number[]} */
	const ends = [];

	for (const id of ids.sort((a, b) => start[a] - start[b] || duration[b] - duration[a])) {
		let level = 0;

		while (level < MOST_LEVELS - 1 && ends[level] > start[id])
			level++;
		(levels[level] ??= []).push(id);
		ends[level] = start[id] + duration[id];
	}
	return levels;
}

/**
 * The busiest first.
 * @param {Profile} profile @param {number} event @returns {Lane[]}
 */
export function findLanes(profile, event) {
	const {samples, regions, threads} = profile, count = threads.name.length;
	const keys = samples.thread.slice(), weights = new Float64Array(count);

	for (let i = 0; i < keys.length; i++) {
		if (samples.event[i] === event)
			weights[keys[i]] += samples.weight[i];
		else
			keys[i] = -1;
	}
	const samplesOf = new Index(keys, count), regionsOf = new Index(regions.thread, count);
	const lanes = threads.name.map((_, thread) => ({
					       thread,
					       weight: weights[thread],
					       samples: samplesOf.of(thread),
					       levels: nestRegions(profile, regionsOf.of(thread)),
				       }));

	return lanes.filter(lane => lane.samples.length || lane.levels.length)
		.sort((a, b) => b.weight - a.weight);
}

/**
 * From the first sample or region to the last.
 * @param {Profile} profile @returns {Range}
 */
export function wholeRange({samples: {time}, regions: {start, duration}}) {
	let from = Infinity, to = 0;

	for (let i = 0; i < time.length; i++) {
		from = Math.min(from, time[i]);
		to = Math.max(to, time[i]);
	}
	for (let i = 0; i < start.length; i++) {
		from = Math.min(from, start[i]);
		to = Math.max(to, start[i] + duration[i]);
	}
	// Start at 0, unless a filter has left a long gap there.
	return {from: from < to / 4 ? 0 : Math.min(from, to), to: to + 1};
}

/**
 * The weight in each of `count` slices of `range`: a number for each kind of code, slice by slice.
 * @param {Profile} profile @param {Lane[]} lanes @param {Range} range @param {number} count
 */
export function activity({samples, nodes, functions}, lanes, {from, to}, count) {
	const weights = new Float64Array(count * KINDS.length), scale = count / (to - from);

	for (const {samples: ids} of lanes) {
		for (let i = 0; i < ids.length; i++) {
			const id = ids[i], slice = Math.floor((samples.time[id] - from) * scale);
			const kind = functions.kind[nodes.functionId[samples.node[id]]];

			if (slice >= 0 && slice < count)
				weights[slice * KINDS.length + kind] += samples.weight[id];
		}
	}
	return weights;
}
