// Starts the page, and connects its controls.

import {unpackColumns} from './columns.mjs';
import {byId, hideTooltip, inputById} from './dom.mjs';
import {KINDS, readProfile} from './profile.mjs';
import {watchTheme} from './theme.mjs';
import {Viewer} from './viewer.mjs';

/** @param {string} id @param {string} type @param {(input: HTMLInputElement) => void} act */
function on(id, type, act) {
	byId(id).addEventListener(type,
				  ({target}) => act(/** @type {HTMLInputElement} */ (target)));
}

/**
 * Hides what this profile has no use for.
 * @param {Viewer} viewer
 */
function fitControls({profile, timeline, isComparison}) {
	const kinds = new Set(profile.functions.kind);
	const events = /** @type {HTMLSelectElement} */ (byId('event'));

	events.append(...profile.events.name.map(name => new Option(name)));
	events.hidden = profile.events.name.length < 2;
	document.body.classList.toggle('comparison', isComparison);
	byId('timeline-panel').hidden = !timeline;
	byId('widths').hidden = byId('change-legend').hidden = !isComparison;
	byId('kind-legend').hidden = isComparison;
	for (const entry of byId('kind-legend').children)
		entry.toggleAttribute('hidden', !kinds.has(KINDS.indexOf(entry.className)));
}

/** @param {Viewer} viewer @param {import('./timeline.mjs').Timeline} timeline */
function connectTimeline(viewer, timeline) {
	const typed = (/** @type {string} */ id, /** @type {number} */ otherwise) =>
		inputById(id).value ? Math.round(Number(inputById(id).value) * 1e6) : otherwise;
	const takeTypedRange = () => {
		const from = typed('from', 0), to = typed('to', timeline.whole.to);

		// Both ends may be on their way, so a range that is back to front waits.
		if (from < to)
			viewer.select({range: {from, to}});
	};

	on('from', 'change', takeTypedRange);
	on('to', 'change', takeTypedRange);
	on('zoom-range', 'click', () => timeline.zoom(viewer.selection.range ?? timeline.whole));
	on('clear-selection', 'click', () => viewer.select({range: null, threads: new Set()}));
}

/** @param {Viewer} viewer @param {KeyboardEvent} event */
function takeShortcut(viewer, event) {
	const search = inputById('search');

	if (event.key === '/' && event.target !== search) {
		event.preventDefault();
		search.select();
	} else if (event.key === 'Escape' && event.target === search) {
		search.value = '';
		search.blur();
		viewer.search();
	} else if (event.key === 'Escape') {
		viewer.backOut();
	}
}

/** @param {Viewer} viewer */
function connectControls(viewer) {
	on('event', 'change', () => viewer.select({
		event: /** @type {HTMLSelectElement} */ (byId('event')).selectedIndex,
	}));
	on('root', 'change', ({value}) => viewer.reshape({inverted: value === 'callees'}));
	on('fold', 'change', ({checked}) => viewer.reshape({folded: checked}));
	on('widths', 'change', ({value}) => viewer.drawSide(Number(value)));
	on('search', 'input', () => viewer.search());
	on('reset', 'click', () => viewer.backOut());
	addEventListener('keydown', event => takeShortcut(viewer, event));
	addEventListener('scroll', hideTooltip);
	if (viewer.timeline)
		connectTimeline(viewer, viewer.timeline);
	watchTheme(() => {
		viewer.flame.surface.repaintSoon();
		viewer.timeline?.surface.repaintSoon();
	});
}

async function start() {
	document.body.classList.add('live');
	if (document.readyState === 'loading')
		await new Promise(resolve => addEventListener('DOMContentLoaded', resolve));
	const pieces =
		[...document.querySelectorAll('script.data')].map(piece => piece.textContent ?? '');
	const viewer = new Viewer(readProfile(await unpackColumns(pieces)));

	fitControls(viewer);
	connectControls(viewer);
	viewer.timeline?.paint();
	viewer.flame.paint();
	await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
	performance.mark('drawn');
	viewer.fillTable();
	performance.mark('ready');
}

start().catch(error => {
	document.body.classList.remove('live');
	byId('failure').hidden = false;
	throw error;
});
