// The timeline: its lanes, and choosing a range, a region or threads in them.

import {byId, element, figure, hideTooltip, showTooltip} from './dom.mjs';
import {findLanes, wholeRange} from './lanes.mjs';
import {Surface} from './surface.mjs';
import {colour} from './theme.mjs';
import {LEVEL_HEIGHT, TimelinePainter} from './timeline_painter.mjs';
import {plural, timeText, weightText} from './words.mjs';

/** @typedef {import('./costs.mjs').Range} Range */
/** @typedef {import('./costs.mjs').Selection} Selection */
/** @typedef {{lane: import('./lanes.mjs').Lane, top: number, bottom: number}} Band */

const AXIS_HEIGHT = 18, OVERVIEW_HEIGHT = 30, CHART_HEIGHT = 21;
/** A press that moves less than this is a click. */
const LEAST_DRAG = 4;

export class Timeline {
	/**
	 * @param {import('./profile.mjs').Profile} profile @param {Selection} selection
	 * @param {(change: Partial<Selection>) => void} select
	 */
	constructor(profile, selection, select) {
		this.profile = profile;
		this.selection = selection;
		this.select = select;
		this.surface = new Surface(byId('timeline'), () => this.paint());
		this.whole = wholeRange(profile);
		this.lanes = findLanes(profile, selection.event);
		this.painter = this.painterOf(this.whole);
		/** @type {Band[]} */
		this.bands = [];
		/** Of the axis and the overview, which do not scroll. */
		this.headHeight = 0;
		/** @type {{x: number, range: Range | null} | null} */
		this.drag = null;
		this.placeLanes();
		this.listen();
	}

	/** @param {Range} view @returns {TimelinePainter} */
	painterOf(view) {
		return new TimelinePainter(this.profile, this.surface, view, this.selection.event,
					   this.lanes);
	}

	placeLanes() {
		let top = this.headHeight =
			AXIS_HEIGHT + (this.lanes.length > 1 ? OVERVIEW_HEIGHT : 0);

		this.bands = this.lanes.map(
			lane => ({
				lane,
				top,
				bottom: top += CHART_HEIGHT + lane.levels.length * LEVEL_HEIGHT + 1,
			}));
		this.surface.setExtent(top);
	}

	/** @param {Selection} selection */
	show(selection) {
		if (selection.event !== this.selection.event) {
			this.lanes = findLanes(this.profile, selection.event);
			this.placeLanes();
		}
		this.selection = selection;
		this.zoom(selection.range ? this.painter.view : this.whole);
	}

	/** @param {Range} view */
	zoom(view) {
		if (view !== this.painter.view || this.lanes !== this.painter.lanes)
			this.painter = this.painterOf(view);
		this.surface.repaintSoon();
	}

	/** @param {Band} band @param {number} peak */
	paintBand({lane, top, bottom}, peak) {
		const {surface, painter, selection: {threads}} = this, {context} = surface;
		const weight =
			weightText(lane.weight, this.profile.events.unit[this.selection.event]);
		const middle = top + CHART_HEIGHT / 2 + 1;
		const weightWidth = painter.left > 150 ? context.measureText(weight).width + 8 : 0;

		context.globalAlpha = threads.size && !threads.has(lane.thread) ? 0.35 : 1;
		context.fillStyle = colour(threads.has(lane.thread) ? 'accent' : 'text');
		surface.write(this.profile.threads.name[lane.thread], 0, middle,
			      painter.left - weightWidth - 6);
		context.fillStyle = colour('muted');
		if (weightWidth)
			context.fillText(weight, painter.left - weightWidth, middle);
		painter.paintChart(lane, top + CHART_HEIGHT, CHART_HEIGHT - 3, peak);
		lane.levels.forEach((level, depth) => painter.paintRegions(
					    level, top + CHART_HEIGHT + 1 + depth * LEVEL_HEIGHT));
		context.globalAlpha = 1;
		context.fillStyle = colour('line');
		context.fillRect(0, bottom - 1, surface.width, 1);
	}

	paintHead() {
		const {surface: {context, top, width}, painter, lanes, headHeight} = this;

		context.fillStyle = colour('panel');
		context.fillRect(0, top, width, headHeight);
		painter.paintAxis(top, headHeight);
		if (lanes.length > 1) {
			context.fillStyle = colour('muted');
			context.fillText(plural(lanes.length, 'thread'), 0,
					 top + AXIS_HEIGHT + OVERVIEW_HEIGHT / 2);
			painter.paintChart(null, top + headHeight - 1, OVERVIEW_HEIGHT - 2,
					   painter.chartOf(null).peak);
		}
		context.fillStyle = colour('line');
		context.fillRect(0, top + headHeight - 1, width, 1);
	}

	paint() {
		const {surface} = this, range = this.drag?.range ?? this.selection.range;

		if (this.painter.width !== surface.width)
			this.painter = this.painterOf(this.painter.view);
		const inView =
			this.bands.filter(({top, bottom}) => bottom > surface.top &&
							     top < surface.top + surface.height);
		// One scale for all lanes, with the busiest in it even when that is out of view.
		const peak = Math.max(...[...this.bands.slice(0, 1), ...inView].map(
			({lane}) => this.painter.chartOf(lane).peak));

		surface.begin();
		for (const band of inView)
			this.paintBand(band, peak);
		this.paintHead();
		if (range)
			this.painter.paintRange(range);
	}

	/**
	 * What is under the pointer.
	 * @param {MouseEvent} event
	 */
	targetOf(event) {
		const {x, y} = this.surface.pointOf(event), onName = x < this.painter.left;
		const band = y < this.surface.top + this.headHeight
				     ? undefined
				     : this.bands.find(({bottom}) => y < bottom);
		const level =
			band?.lane.levels[Math.floor((y - band.top - CHART_HEIGHT) / LEVEL_HEIGHT)];
		const region = level && !onName ? this.painter.regionAt(level, x) : undefined;

		return {lane: band?.lane, onName, region};
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const {regions, regionNames, threads} = this.profile;
		const {lane, onName, region} = this.targetOf(event);

		this.surface.canvas.style.cursor = onName || region !== undefined ? 'pointer' : '';
		if (region !== undefined)
			showTooltip(event, [
				element('div', 'name', regionNames[regions.name[region]]),
				figure('At', `${regions.start[region] / 1e6} s`),
				...regions.duration[region]
					? [figure('Took', timeText(regions.duration[region] * 1e3))]
					: [],
			]);
		else if (lane && onName)
			showTooltip(event, [
				element('div', 'name', threads.name[lane.thread]),
				element('div', 'muted place', threads.detail[lane.thread]),
				element('div', '', plural(lane.samples, 'sample')),
			]);
		else
			hideTooltip();
	}

	/** @param {number} thread @param {boolean} keepsOthers */
	toggleThread(thread, keepsOthers) {
		const old = this.selection.threads, threads = new Set(keepsOthers ? old : []);

		if (old.has(thread) && (keepsOthers || old.size === 1))
			threads.delete(thread);
		else
			threads.add(thread);
		this.select({threads});
	}

	/** @param {MouseEvent} event */
	click(event) {
		const {start, duration, thread, isProcessWide} = this.profile.regions;
		const {lane, onName, region} = this.targetOf(event);

		if (region !== undefined && duration[region])
			this.select({
				range: {from: start[region], to: start[region] + duration[region]},
				threads: new Set(isProcessWide[region] ? [] : [thread[region]]),
			});
		else if (!onName)
			this.select({range: null});
		else if (lane)
			this.toggleThread(lane.thread,
					  event.shiftKey || event.ctrlKey || event.metaKey);
		else
			this.select({threads: new Set()});
	}

	/** @param {PointerEvent} event */
	move(event) {
		const {drag, painter} = this, {x} = this.surface.pointOf(event);

		if (!drag) {
			this.hover(event);
		} else if (drag.range || Math.abs(x - drag.x) >= LEAST_DRAG) {
			const from = painter.timeAt(Math.min(x, drag.x));
			const to = Math.max(painter.timeAt(Math.max(x, drag.x)), from + 1);

			drag.range = {from, to};
			showTooltip(event, [element('div', '', timeText((to - from) * 1e3))]);
			this.surface.repaintSoon();
		}
	}

	listen() {
		const {canvas} = this.surface;

		canvas.addEventListener('pointerdown', event => {
			if (event.button)
				return;
			this.drag = {x: this.surface.pointOf(event).x, range: null};
			canvas.setPointerCapture(event.pointerId);
		});
		canvas.addEventListener('pointermove', event => this.move(event));
		canvas.addEventListener('pointerup', event => {
			if (this.drag?.range)
				this.select({range: this.drag.range});
			else if (this.drag)
				this.click(event);
		});
		canvas.addEventListener('lostpointercapture', () => {
			this.drag = null;
			hideTooltip();
			this.surface.repaintSoon();
		});
		canvas.addEventListener('pointerleave', hideTooltip);
	}
}
