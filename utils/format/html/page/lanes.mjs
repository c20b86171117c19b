// What the timeline shows: a lane for each thread, with its samples and its nested regions.

import {KINDS} from './profile.mjs';

/** @typedef {import('./profile.mjs').Profile} Profile */
/** @typedef {import('./costs.mjs').Range} Range */

/**
 * @typedef {object} Lane
 * @property {number} thread
 * @property {number} weight
 * @property {number} samples how many it has
 * @property {number[][]} levels regions by how deep they lie, each level in order of time
 */

const MOST_LEVELS = 8;

/**
 * Each region goes in the first level that is free.
 * @param {Profile} profile @param {number[]} ids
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
	const {samples: {thread, event: eventOf, weight}, regions, threads: {name}} = profile;
	const weights = new Float64Array(name.length), counts = new Int32Array(name.length);
	const regionsOf = name.map(() => /** @type {number[]} */ ([]));

	for (let i = 0; i < thread.length; i++) {
		if (eventOf[i] === event) {
			weights[thread[i]] += weight[i];
			counts[thread[i]]++;
		}
	}
	regions.thread.forEach((owner, id) => regionsOf[owner].push(id));
	const lanes = regionsOf.map((ids, thread) => ({
					    thread,
					    weight: weights[thread],
					    samples: counts[thread],
					    levels: nestRegions(profile, ids),
				    }));

	return lanes.filter(lane => lane.samples || lane.levels.length)
		.sort((a, b) => b.weight - a.weight);
}

/**
 * From the first sample or region to the last.
 * @param {Profile} profile @returns {Range}
 */
export function wholeRange({samples: {time}, lastTime, regions: {start, duration}}) {
	let from = Infinity, to = lastTime;

	for (let i = 0; i < start.length; i++) {
		from = Math.min(from, start[i]);
		to = Math.max(to, start[i] + duration[i]);
	}
	for (let i = 0; i < time.length && from >= to / 4; i++)
		from = Math.min(from, time[i]);
	// Start at 0, unless a filter has left a long gap there.
	return {from: from < to / 4 ? 0 : Math.min(from, to), to: to + 1};
}

/**
 * The weight in each of `count` slices of `range`: a number for each kind of code, slice by slice.
 * There is such an array for each of `lanes`, and one for all threads.
 * @param {Profile} profile @param {number} event @param {Lane[]} lanes
 * @param {Range} range @param {number} count
 */
export function activity({samples, nodes, functions, threads}, event, lanes, {from, to}, count) {
	const {time, node, thread, weight, event: eventOf} = samples;
	const {kind} = functions, {functionId} = nodes, kinds = KINDS.length;
	const size = count * kinds, scale = count / (to - from);
	// The first part takes the threads that are not asked for, and then the others too.
	const weights = new Float64Array((lanes.length + 1) * size);
	const partOf = new Int32Array(threads.name.length);

	lanes.forEach((lane, i) => partOf[lane.thread] = (i + 1) * size);
	for (let i = 0; i < time.length; i++) {
		const slice = Math.floor((time[i] - from) * scale);

		if (slice >= 0 && slice < count && eventOf[i] === event)
			weights[partOf[thread[i]] + slice * kinds + kind[functionId[node[i]]]] +=
				weight[i];
	}
	for (let at = size; at < weights.length; at++)
		weights[at % size] += weights[at];
	return {
		all: weights.subarray(0, size),
		each: lanes.map((_, i) => weights.subarray((i + 1) * size, (i + 2) * size)),
	};
}
