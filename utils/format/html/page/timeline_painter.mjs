// Draws the parts of the timeline for one stretch of time and one width.

import {activity} from './lanes.mjs';
import {KINDS} from './profile.mjs';
import {colour, shadeOf} from './theme.mjs';

/** @typedef {import('./lanes.mjs').Lane} Lane */
/** @typedef {import('./costs.mjs').Range} Range */

export const LEVEL_HEIGHT = 16;
const SLICE_WIDTH = 2;
/** In microseconds. Shorter slices hold so few samples that steady work would look ragged. */
const SHORTEST_SLICE = 5000;
const TICK_SPACING = 90;
/** Charting takes a pass over all samples, so it is done for this many lanes at once. */
const LANES_PER_PASS = 64;

/** @typedef {{weights: Float64Array, peak: number}} Chart */

/** @param {Float64Array} weights as activity() gives them @returns {Chart} */
function withPeak(weights) {
	let peak = 0;

	for (let at = 0; at < weights.length;) {
		let sum = 0;

		for (const end = at + KINDS.length; at < end; at++)
			sum += weights[at];
		peak = Math.max(peak, sum);
	}
	return {weights, peak};
}

export class TimelinePainter {
	/**
	 * @param {import('./profile.mjs').Profile} profile
	 * @param {import('./surface.mjs').Surface} surface
	 * @param {Range} view @param {number} event @param {Lane[]} lanes the event's
	 */
	constructor(profile, surface, view, event, lanes) {
		this.event = event;
		this.lanes = lanes;
		this.profile = profile;
		this.surface = surface;
		this.view = view;
		this.width = surface.width;
		/** Where the names end and the plot starts. */
		this.left = Math.round(Math.min(210, this.width * 0.3));
		this.scale = (this.width - this.left) / (view.to - view.from);
		this.sliceCount = Math.ceil(Math.min((this.width - this.left) / SLICE_WIDTH,
						     (view.to - view.from) / SHORTEST_SLICE));
		/** @type {Map<Lane | null, Chart>} */
		this.charts = new Map();
	}

	/**
	 * It stays within the plot.
	 * @param {number} time
	 */
	xOf(time) {
		return this.left + Math.min(Math.max((time - this.view.from) * this.scale, 0),
					    this.width - this.left);
	}

	/**
	 * It stays within the view.
	 * @param {number} x
	 */
	timeAt(x) {
		const {from, to} = this.view;

		return Math.round(
			Math.min(Math.max(from + (x - this.left) / this.scale, from), to));
	}

	/** @param {Lane | null} lane null for all together */
	chartOf(lane) {
		if (!this.charts.has(lane)) {
			const place = lane ? this.lanes.indexOf(lane) : 0;
			const first = place - place % LANES_PER_PASS;
			const lanes = this.lanes.slice(first, first + LANES_PER_PASS);
			const {all, each} = activity(this.profile, this.event, lanes, this.view,
						     this.sliceCount);

			this.charts.set(null, withPeak(all));
			lanes.forEach((charted, i) => this.charts.set(charted, withPeak(each[i])));
		}
		return /** @type {Chart} */ (this.charts.get(lane));
	}

	/**
	 * @param {Lane | null} lane @param {number} bottom @param {number} height
	 * @param {number} peak the weight that fills the height
	 */
	paintChart(lane, bottom, height, peak) {
		const {context} = this.surface, {weights} = this.chartOf(lane);
		const step = (this.width - this.left) / this.sliceCount;
		const colours = KINDS.map(kind => colour(kind, `${kind}-2`, 0.8));

		for (let slice = 0; slice < this.sliceCount; slice++) {
			const x = Math.round(slice * step),
			      width = Math.round((slice + 1) * step) - x;
			let y = bottom;

			colours.forEach((fill, kind) => {
				const weight = weights[slice * KINDS.length + kind];
				const part = Math.max(height * weight / peak, y === bottom ? 1 : 0);

				if (!weight)
					return;
				context.fillStyle = fill;
				context.fillRect(this.left + x, y -= part, width, part);
			});
		}
	}

	/** @param {number[]} level @param {number} y */
	paintRegions(level, y) {
		const {context} = this.surface, {regions, regionNames} = this.profile;
		let covered = 0;

		for (const id of level) {
			const start = regions.start[id], end = start + regions.duration[id];
			const x = this.xOf(start), width = Math.max(this.xOf(end) - x - 0.5, 1);

			if (end < this.view.from || start > this.view.to ||
			    x + width < covered + 0.5)
				continue;
			const name = regionNames[regions.name[id]];

			covered = x + width;
			context.fillStyle = end > start
						    ? colour('region', 'region-2', shadeOf(name))
						    : colour('text');
			context.fillRect(x, y, width, LEVEL_HEIGHT - 1);
			context.fillStyle = colour('on-box');
			this.surface.write(name, x + 3, y + LEVEL_HEIGHT / 2, width - 5);
		}
	}

	/**
	 * The region at `x`, or a thin one close by.
	 * @param {number[]} level @param {number} x
	 */
	regionAt(level, x) {
		const {start, duration} = this.profile.regions, time = this.timeAt(x);
		const within = (/** @type {number} */ slack) =>
			level.find(id => time >= start[id] - slack &&
					 time <= start[id] + duration[id] + slack);

		return within(0) ?? within(3 / this.scale);
	}

	/** @param {number} top @param {number} height */
	paintAxis(top, height) {
		const {context} = this.surface, {from, to} = this.view;
		const least = Math.max(TICK_SPACING / this.scale, 1);
		const power = Math.floor(Math.log10(least));
		const step = 10 ** power * ([1, 2, 5].find(n => n * 10 ** power >= least) ?? 10);
		const decimals = Math.max(6 - Math.floor(Math.log10(step)), 0);

		for (let time = Math.ceil(from / step) * step; time < to; time += step) {
			const x = Math.round(this.xOf(time)),
			      label = `${(time / 1e6).toFixed(decimals)} s`;

			context.fillStyle = colour('line');
			context.fillRect(x, top, 1, height);
			context.fillStyle = colour('muted');
			if (x + 4 + context.measureText(label).width < this.width)
				context.fillText(label, x + 4, top + 9);
		}
	}

	/**
	 * Veils what is outside `range`.
	 * @param {Range} range
	 */
	paintRange({from, to}) {
		const {context, top, height} = this.surface;
		const start = this.xOf(from), end = this.xOf(to);

		context.globalAlpha = 0.65;
		context.fillStyle = colour('panel');
		context.fillRect(this.left, top, start - this.left, height);
		context.fillRect(end, top, this.width - end, height);
		context.globalAlpha = 1;
		context.fillStyle = colour('accent');
		context.fillRect(start, top, 1, height);
		context.fillRect(end - 1, top, 1, height);
	}
}
