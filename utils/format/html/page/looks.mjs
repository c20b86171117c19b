// The colour and the description of a box, in a profile and in a comparison.

import {element, figure} from './dom.mjs';
import {KINDS} from './profile.mjs';
import {colour, shadeOf} from './theme.mjs';
import {changeText, percentText, plural, relativeChangeText, weightText} from './words.mjs';

/** @typedef {import('./boxes.mjs').BoxTree} BoxTree */
/** @typedef {import('./costs.mjs').Costs} Costs */
/** @typedef {import('./flame.mjs').Look} Look */
/** @typedef {{samples: number, weight: number}} Cost */

/** A change of this many standard errors gets its full colour. */
const CLEAR_CHANGE = 4;

/** @param {import('./profile.mjs').Profile} profile @param {number} id */
function heading({functions}, id) {
	return [
		element('div', 'name', functions.fullName[id] || functions.name[id]),
		element('div', 'muted place', functions.image[id]),
	];
}

/** @param {Cost} cost @param {string} unit */
function costText({samples, weight}, unit) {
	return `${weightText(weight, unit)} · ${plural(samples, 'sample')}`;
}

/** @param {BoxTree} tree @param {Costs} costs @param {string} unit @returns {Look} */
export function profileLook(tree, costs, unit) {
	const {name, image, kind} = tree.profile.functions, all = costs.total.weight[0];

	return {
		colourOf({functionId: id}) {
			const shade = 0.5 * shadeOf(image[id]) + 0.5 * shadeOf(name[id]);

			return colour(KINDS[kind[id]], `${KINDS[kind[id]]}-2`, shade);
		},
		describe(box) {
			const lines = heading(tree.profile, box.functionId);
			const cost = costText(tree.costOf(box, costs), unit),
			      self = tree.selfWeight(box);

			lines.push(figure(tree.shape.inverted ? 'Share' : 'Total',
					  `${percentText(box.weight, all)} · ${cost}`));
			if (!tree.shape.inverted && tree.isFunction(box))
				lines.push(figure(
					'Self',
					`${percentText(self, all)} · ${weightText(self, unit)}`));
			return lines;
		},
	};
}

/**
 * From 0 to 1: how large a change is, lessened where so few samples could differ by chance.
 * @param {Cost} before @param {Cost} after
 */
function strengthOf(before, after) {
	const change = Math.abs(after.weight - before.weight);
	const variance = (/** @type {Cost} */ cost) => cost.weight ** 2 / (cost.samples || 1);
	const errors = change / Math.sqrt(variance(before) + variance(after));

	return Math.sqrt(change / Math.max(before.weight, after.weight)) *
	       Math.min(errors / CLEAR_CHANGE, 1) ** 3;
}

/** @param {BoxTree} tree @param {Costs[]} sides @param {string} unit @returns {Look} */
export function comparisonLook(tree, sides, unit) {
	return {
		colourOf(box) {
			const [before, after] = sides.map(side => tree.costOf(box, side));

			return colour('same', after.weight > before.weight ? 'more' : 'less',
				      strengthOf(before, after));
		},
		describe(box) {
			const [before, after] = sides.map(side => tree.costOf(box, side));
			const change = changeText(before.weight, after.weight, unit);

			return [
				...heading(tree.profile, box.functionId),
				figure('Before', costText(before, unit)),
				figure('After', costText(after, unit)),
				figure('Change',
				       `${change} · ${
					       relativeChangeText(before.weight, after.weight)}`),
			];
		},
	};
}
