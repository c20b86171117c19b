// The profile, as tables of columns. Times are in microseconds.

/** Those of enum op_code_kind, and one more. Each is also a colour in colours.css. */
export const KINDS = ['native', 'kernel', 'jit', 'embedded', 'unknown', 'process'];
export const PROCESS_KIND = KINDS.indexOf('process');

/** The rows of a table, by the value of one column. */
export class Index {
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
 * Marks the nodes whose function is not also further out on their stack. Counting only these
 * counts a sample once in a recursive function.
 * @param {Int32Array} functionOf @param {Index} children @param {number} functionCount
 */
function findOutermost(functionOf, {starts, rows}, functionCount) {
	const outermost = new Uint8Array(functionOf.length), open = new Uint8Array(functionCount);
	const pending = [0];

	for (let node; (node = pending.pop()) !== undefined;) {
		if (node < 0) {
			open[functionOf[~node]] = 0;
			continue;
		}
		if (!open[functionOf[node]]) {
			outermost[node] = open[functionOf[node]] = 1;
			pending.push(~node);
		}
		for (let at = starts[node]; at < starts[node + 1]; at++)
			pending.push(rows[at]);
	}
	return outermost;
}

/** @typedef {ReturnType<typeof readProfile>} Profile */

/** @param {import('./columns.mjs').Columns} columns */
export function readProfile(columns) {
	const functionCount = columns.texts('function.name').length;
	const functionOf = columns.ids('node.function'), parent = columns.ids('node.distance');

	for (let node = 0; node < parent.length; node++)
		parent[node] = node - parent[node];
	const children = new Index(parent, parent.length);

	return {
		/** Set in a comparison: what brings each side's weights to those of one run. */
		sides: {runs: columns.numbers('side.runs')},
		events: {name: columns.texts('event.name'), unit: columns.texts('event.unit')},
		/** Function 0 stands for everything, and processes have one each. */
		functions: {
			name: columns.texts('function.name'),
			fullName: columns.texts('function.full_name'),
			image: columns.texts('function.image'),
			kind: columns.ids('function.kind'),
		},
		/** The tree of stacks. Node 0 is the root, and parents precede children. */
		nodes: {
			parent,
			functionId: functionOf,
			children,
			outermost: findOutermost(functionOf, children, functionCount),
		},
		threads: {
			name: columns.texts('thread.name'),
			detail: columns.texts('thread.detail')
		},
		/**
		   `time` is empty if the profile has none, and `side` unless it is a comparison.
		 */
		samples: {
			node: columns.ids('sample.node'),
			event: columns.ids('sample.event'),
			thread: columns.ids('sample.thread'),
			side: columns.ids('sample.side'),
			time: columns.numbers('sample.time'),
			count: columns.numbers('sample.count'),
			weight: columns.numbers('sample.weight'),
		},
		/** A marker has a `duration` of 0. */
		regions: {
			name: columns.ids('region.name'),
			thread: columns.ids('region.thread'),
			isProcessWide: columns.ids('region.is_process_wide'),
			start: columns.numbers('region.start'),
			duration: columns.numbers('region.duration'),
		},
		regionNames: columns.texts('region_name.text'),
		/** The rows of a comparison's table. */
		changes: {
			functionId: columns.ids('change.function'),
			before: columns.numbers('change.before'),
			after: columns.numbers('change.after'),
			verdict: columns.texts('change.verdict'),
		},
	};
}
