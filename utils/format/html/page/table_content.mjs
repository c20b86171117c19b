// The table's columns and rows, for a profile and for a comparison.

import {functionCosts} from './costs.mjs';
import {element} from './dom.mjs';
import {KINDS, PROCESS_KIND} from './profile.mjs';
import {changeText, countText, percentText, relativeChangeText, weightText} from './words.mjs';

/** @typedef {import('./profile.mjs').Profile} Profile */
/** @typedef {import('./table.mjs').Column} Column */
/** @typedef {import('./table.mjs').Content} Content */

/**
 * @param {string} title @param {string} className
 * @param {Column['key']} key @param {(row: number) => string} text
 * @returns {Column}
 */
function textColumn(title, className, key, text) {
	return {title, className, key, cell: row => element('td', '', text(row))};
}

/** @param {string} title @param {Float64Array} weights @param {number} all @returns {Column} */
function shareColumn(title, weights, all) {
	return {
		title,
		className: 'share',
		key: id => weights[id],
		cell(id) {
			const share = percentText(weights[id], all),
			      cell = element('td', '', share);

			cell.style.setProperty('--share', share);
			return cell;
		},
	};
}

/** @param {Profile} profile @param {(row: number) => number} functionOf @returns {Column[]} */
function nameColumns({functions: {name, fullName, image, kind}}, functionOf) {
	const imageOf = (/** @type {number} */ row) => image[functionOf(row)];

	return [
		{
			title: 'Function',
			className: 'function',
			key: row => name[functionOf(row)].toLowerCase(),
			cell(row) {
				const id = functionOf(row),
				      button = element('button', '', name[id]);

				button.dataset.id = String(id);
				button.title = fullName[id] || name[id];
				return element('td', KINDS[kind[id]], button);
			},
		},
		textColumn('Image', 'image', imageOf, imageOf),
	];
}

/**
 * @param {Profile} profile @param {import('./costs.mjs').Costs} costs @param {string} unit
 * @returns {Content}
 */
export function profileContent(profile, costs, unit) {
	const {self, total} = functionCosts(profile, costs), {kind} = profile.functions;
	const all = costs.total.weight[0];
	const functionOf = (/** @type {number} */ id) => id;
	const rows = [...kind.keys()].filter(id => total.samples[id] && kind[id] !== PROCESS_KIND);

	return {
		columns: [
			shareColumn('Self', self.weight, all),
			shareColumn('Total', total.weight, all),
			textColumn('Samples', 'number extra', id => self.samples[id],
				   id => countText(self.samples[id])),
			textColumn(unit === 'ns' ? 'Self time' : 'Events', 'number extra',
				   id => self.weight[id],
				   id => weightText(self.weight[id], unit === 'ns' ? unit : '')),
			...nameColumns(profile, functionOf),
		],
		// Sorting keeps this order among equals.
		rows: rows.sort((a, b) => total.weight[b] - total.weight[a]),
		functionOf,
	};
}

/** @param {Profile} profile @returns {Content} */
export function comparisonContent(profile) {
	const {changes, changes: {before, after, verdict}} = profile;
	const unit = profile.events.unit[0] === 'ns' ? 'ns' : '';
	const functionOf = (/** @type {number} */ row) => changes.functionId[row];
	const tone = (/** @type {number} */ row) => verdict[row] !== 'yes'     ? 'muted'
						    : after[row] > before[row] ? 'more'
									       : 'less';

	return {
		columns: [
			{
				title: 'Change',
				className: 'number',
				key: row => Math.abs(after[row] - before[row]),
				cell: row => element('td', tone(row),
						     changeText(before[row], after[row], unit)),
			},
			textColumn('Relative', 'number extra', row => after[row] / before[row] || 0,
				   row => relativeChangeText(before[row], after[row])),
			textColumn('Before', 'number extra', row => before[row],
				   row => weightText(before[row], unit)),
			textColumn('After', 'number extra', row => after[row],
				   row => weightText(after[row], unit)),
			textColumn('Significant', 'verdict',
				   row => ['no', 'unknown', 'yes'].indexOf(verdict[row]),
				   row => verdict[row]),
			...nameColumns(profile, functionOf),
		],
		rows: [...verdict.keys()],
		functionOf,
	};
}
