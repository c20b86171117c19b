// The sortable table of functions. It takes the place of the one that the page came with.

import {byId, element} from './dom.mjs';
import {countText, plural} from './words.mjs';

/**
 * A row is a number that only the columns understand.
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(row: number) => number | string} key numbers start in falling order, text in rising
 * @property {(row: number) => HTMLElement} cell
 */

/**
 * @typedef {object} Content
 * @property {Column[]} columns the table starts in the order of the first
 * @property {number[]} rows
 * @property {(row: number) => number} functionOf
 */

const FIRST_ROWS = 100;

export class FunctionTable {
	/** @param {(id: number) => void} onChoose is given the function whose name was clicked */
	constructor(onChoose) {
		this.table = /** @type {HTMLTableElement} */ (byId('functions'));
		/** @type {Content} */
		this.content = {columns: [], rows: [], functionOf: row => row};
		this.sorted = 0;
		this.isReversed = false;
		this.limit = FIRST_ROWS;
		this.table.addEventListener('click', ({target}) => {
			const {column, id} = /** @type {HTMLElement} */ (target).dataset;

			if (column)
				this.sortBy(Number(column));
			else if (id)
				onChoose(Number(id));
		});
		byId('more').addEventListener('click', () => {
			this.limit *= 5;
			this.render();
		});
	}

	/** @param {Content} content @param {Uint8Array | null} found by function */
	show(content, found) {
		const rows = content.rows.filter(row => !found || found[content.functionOf(row)]);

		this.content = {...content, rows};
		this.limit = FIRST_ROWS;
		this.render();
	}

	/** @param {number} column */
	sortBy(column) {
		this.isReversed = column === this.sorted && !this.isReversed;
		this.sorted = column;
		this.render();
		this.table.querySelectorAll('th button').forEach((button, i) => {
			if (i === column)
				/** @type {HTMLElement} */ (button).focus({preventScroll: true});
		});
	}

	/** @param {boolean} rises */
	renderHead(rises) {
		return element(
			'thead', '', element('tr', '', ...this.content.columns.map((column, i) => {
				const button = element('button', '', column.title);
				const heading = element('th', column.className, button);

				button.dataset.column = String(i);
				if (i === this.sorted)
					heading.setAttribute('aria-sort',
							     rises ? 'ascending' : 'descending');
				return heading;
			})));
	}

	/** @param {number} row */
	renderRow(row) {
		return element('tr', '', ...this.content.columns.map(column => {
			const cell = column.cell(row);

			cell.className = `${column.className} ${cell.className}`;
			return cell;
		}));
	}

	render() {
		const {columns, rows} = this.content, {key} = columns[this.sorted];
		const keyed = rows.map(row => ({row, key: key(row)}));
		const rises = (typeof keyed[0]?.key === 'string') !== this.isReversed;
		const shown = keyed.sort((a, b) => (a.key === b.key	      ? 0
						    : a.key < b.key === rises ? -1
									      : 1))
				      .slice(0, this.limit);

		this.table.replaceChildren(
			this.renderHead(rises),
			element('tbody', '', ...shown.map(({row}) => this.renderRow(row))));
		byId('row-count').textContent =
			(shown.length < rows.length ? `${countText(shown.length)} of ` : '') +
			plural(rows.length, 'function');
		byId('more').hidden = shown.length === rows.length;
	}
}
