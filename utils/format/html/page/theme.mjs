// Light and dark, and the style sheet's colours in a form that a canvas takes.

import {byId} from './dom.mjs';

const SYSTEM_IS_DARK = matchMedia('(prefers-color-scheme: dark)');
/** @type {Map<string, string>} */
const resolvedColours = new Map();
/** @type {Map<string, number[]>} */
const knownChannels = new Map();

/**
 * Red, green and blue. Asking the browser is slow, so blends are worked out from these.
 * @param {string} name
 */
function channelsOf(name) {
	let channels = knownChannels.get(name);

	if (!channels) {
		const probe = byId('colour-probe');

		probe.style.color = `var(--${name})`;
		channels = (getComputedStyle(probe).color.match(/\d+/g) ?? []).map(Number);
		knownChannels.set(name, channels);
	}
	return channels;
}

/**
 * A colour that colours.css names, or a blend of two.
 * @param {string} name @param {string} [other] @param {number} [share] of `other`, from 0 to 1
 */
export function colour(name, other = name, share = 0) {
	const percent = 5 * Math.round(20 * share), key = `${name} ${other} ${percent}`;
	let resolved = resolvedColours.get(key);

	if (!resolved) {
		const from = channelsOf(name), to = channelsOf(other);
		const blend = [0, 1, 2].map(i => from[i] + (to[i] - from[i]) * percent / 100);

		resolvedColours.set(key, resolved = `rgb(${blend.map(Math.round)})`);
	}
	return resolved;
}

/**
 * A number from 0 to 1 that a name always gets, to tell neighbours apart.
 * @param {string} name
 */
export function shadeOf(name) {
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
	return (hash >>> 24) / 255;
}

/** @param {() => void} repaint */
export function watchTheme(repaint) {
	const {style} = document.documentElement;
	const changed = () => {
		resolvedColours.clear();
		knownChannels.clear();
		repaint();
	};

	SYSTEM_IS_DARK.addEventListener('change', changed);
	byId('theme').addEventListener('click', () => {
		const isDark =
			style.colorScheme ? style.colorScheme === 'dark' : SYSTEM_IS_DARK.matches;

		style.colorScheme = isDark ? 'light' : 'dark';
		changed();
	});
}
