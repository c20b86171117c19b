// What the reader has chosen, and keeping every part of the page in step with it.

import {BoxTree} from './boxes.mjs';
import {Costs, markedCost} from './costs.mjs';
import {byId, inputById} from './dom.mjs';
import {FlameGraph} from './flame.mjs';
import {comparisonLook, profileLook} from './looks.mjs';
import {findFunctions} from './search.mjs';
import {FunctionTable} from './table.mjs';
import {comparisonContent, profileContent} from './table_content.mjs';
import {Timeline} from './timeline.mjs';
import {percentText, plural, relativeChangeText, weightText} from './words.mjs';

/** @typedef {import('./costs.mjs').Selection} Selection */

export class Viewer {
	/** @param {import('./profile.mjs').Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.isComparison = profile.sides.runs.length > 0;
		/** @type {Selection} */
		this.selection = {event: 0, range: null, threads: new Set()};
		/** @type {import('./boxes.mjs').Shape} */
		this.shape = {inverted: false, folded: false, focus: 0};
		/** A profile has one side, and a comparison two. */
		this.sides = this.costsOfSelection();
		/** Which of them sets the widths. */
		this.side = this.sides.length - 1;
		/** @type {Uint8Array | null} */
		this.found = null;

		this.timeline = profile.samples.time.length || profile.regions.start.length
					? new Timeline(profile, this.selection,
						       change => this.select(change))
					: null;
		this.flame = new FlameGraph(...this.grow(), box => this.describeZoom(box));
		this.table = new FunctionTable(focus => {
			this.reshape({focus});
			byId('flame-panel').scrollIntoView({block: 'nearest'});
		});
		/**
		 * The table's, once it has been asked for.
		 * @type {import('./table.mjs').Content | null}
		 */
		this.content = null;
		this.describeSelection();
		this.describeZoom(this.flame.zoomed);
	}

	get unit() {
		return this.profile.events.unit[this.selection.event] ?? '';
	}

	costsOfSelection() {
		return (this.isComparison ? [0, 1] : [undefined])
			.map(side => new Costs(this.profile, this.selection, side));
	}

	/** @returns {[BoxTree, import('./flame.mjs').Look]} */
	grow() {
		const {profile, sides, side, shape, unit} = this;
		const tree = new BoxTree(profile, sides[side], shape, sides[1 - side]);

		return [
			tree,
			this.isComparison ? comparisonLook(tree, sides, unit)
					  : profileLook(tree, sides[0], unit),
		];
	}

	fillTable() {
		this.content ??= this.isComparison
					 ? comparisonContent(this.profile)
					 : profileContent(this.profile, this.sides[0], this.unit);
		this.table.show(this.content, this.found);
	}

	/** @param {Partial<Selection>} change */
	select(change) {
		this.selection = {...this.selection, ...change};
		this.sides = this.costsOfSelection();
		this.content = null;
		this.timeline?.show(this.selection);
		this.flame.show(...this.grow());
		this.describeSelection();
		this.search();
	}

	/** @param {Partial<import('./boxes.mjs').Shape>} change */
	reshape(change) {
		this.shape = {...this.shape, ...change};
		this.flame.show(...this.grow());
	}

	/** @param {number} side */
	drawSide(side) {
		this.side = side;
		this.flame.show(...this.grow());
		this.search();
	}

	/** Undoes the zoom, or else the focus on a function. */
	backOut() {
		if (this.flame.zoomed.parent)
			this.flame.zoom(this.flame.tree.root);
		else if (this.shape.focus)
			this.reshape({focus: 0});
	}

	/** @param {Uint8Array} found */
	describeMatches(found) {
		const costs = this.sides[this.side];
		const {samples, weight} = markedCost(this.profile, costs, found);
		const share = percentText(weight, costs.total.weight[0]);

		return samples ? `${share} · ${plural(samples, 'sample')}` : 'no match';
	}

	search() {
		const result = byId('search-result');

		try {
			this.found = findFunctions(this.profile, inputById('search').value);
		} catch {
			result.textContent = 'not a regular expression';
			return;
		}
		result.textContent = this.found ? this.describeMatches(this.found) : '';
		this.flame.highlight(this.found);
		this.fillTable();
	}

	describeSelection() {
		const {range, threads} = this.selection;
		const [first, second] = this.sides.map(({total}) => total.weight[0]);
		const parts = [weightText(first, this.unit)];

		if (this.isComparison)
			parts.splice(0, 1, `${parts[0]} → ${weightText(second, this.unit)}`,
				     relativeChangeText(first, second));
		else
			parts.unshift(plural(this.sides[0].total.samples[0], 'sample'));
		if (threads.size)
			parts.push(plural(threads.size, 'thread'));
		byId('selected').textContent = parts.filter(Boolean).join(' · ');
		inputById('from').value = range ? String(range.from / 1e6) : '';
		inputById('to').value = range ? String(range.to / 1e6) : '';
		inputById('zoom-range').disabled = !range;
		inputById('clear-selection').disabled = !range && !threads.size;
	}

	/** @param {import('./boxes.mjs').Box} box */
	describeZoom(box) {
		const {name} = this.profile.functions, {focus, inverted} = this.shape;
		const share = percentText(box.weight, this.sides[this.side].total.weight[0]);
		const relation = inverted ? 'Callers of' : 'Called by';

		byId('zoomed').textContent = box.parent ? `${name[box.functionId]} · ${share}`
					     : focus ? `${relation} ${name[focus]} · ${share}`
						     : '';
		byId('reset').hidden = !box.parent && !focus;
	}
}
