// The profile, as tables of columns. Times are in microseconds.

/** @typedef {import('./columns.mjs').Numbers} Numbers */

/** Those of enum op_code_kind, and one more. Each is also a colour in colours.css. */
export const KINDS = ['native', 'kernel', 'jit', 'embedded', 'unknown', 'process'];
export const PROCESS_KIND = KINDS.indexOf('process');

/**
 * Marks the nodes whose function is not also further out on their stack. Counting only these
 * counts a sample once in a recursive function.
 * @param {Record<'parent' | 'functionId' | 'firstChild' | 'nextSibling', Numbers>} nodes
 * @param {number} functionCount
 */
function findOutermost({parent, functionId, firstChild, nextSibling}, functionCount) {
	const outermost = new Uint8Array(parent.length), timesOpen = new Int32Array(functionCount);

	for (let node = firstChild[0]; node;) {
		outermost[node] = timesOpen[functionId[node]]++ ? 0 : 1;
		let next = firstChild[node];

		for (; !next && node; node = parent[node]) {
			timesOpen[functionId[node]]--;
			next = nextSibling[node];
		}
		node = next;
	}
	return outermost;
}

/**
 * The tree of stacks. Node 0 is the root, so as a child or a sibling it means none. Parents precede
 * their children.
 * @param {import('./columns.mjs').Columns} columns
 */
function readNodes(columns) {
	// Each distance is then replaced by the node that it leads to.
	const parent = columns.numbers('node.distance', 2 ** 31 - 1);
	const firstChild = new Int32Array(parent.length),
	      nextSibling = new Int32Array(parent.length);

	for (let node = parent.length - 1; node > 0; node--) {
		const above = parent[node] = node - parent[node];

		nextSibling[node] = firstChild[above];
		firstChild[above] = node;
	}
	return {parent, functionId: columns.numbers('node.function'), firstChild, nextSibling};
}

/** @typedef {ReturnType<typeof readProfile>} Profile */

/** @param {import('./columns.mjs').Columns} columns */
export function readProfile(columns) {
	const name = columns.texts('function.name'), nodes = readNodes(columns);
	const counts = columns.named['sample.count'];
	/** @type {Uint8Array | undefined} */
	let outermost;
	/** @type {string[] | undefined} */
	let fullName;

	return {
		/** Set in a comparison: what brings each side's weights to those of one run. */
		sides: {runs: columns.numbers('side.runs')},
		events: {name: columns.texts('event.name'), unit: columns.texts('event.unit')},
		/** Function 0 stands for everything, and processes have one each. */
		functions: {
			name,
			/** They are long, and the first drawing has none. */
			get fullName() {
				return fullName ??= columns.texts('function.full_name');
			},
			image: columns.texts('function.image'),
			kind: columns.numbers('function.kind'),
		},
		nodes,
		/** No sum of `samples.count` is greater. */
		mostSamples: counts.count * counts.greatest,
		/** The greatest of `samples.time`. */
		lastTime: columns.named['sample.time'].greatest,
		/** By node. It is slow to find, and the first drawing does without it. */
		get outermost() {
			return outermost ??= findOutermost(nodes, name.length);
		},
		threads: {
			name: columns.texts('thread.name'),
			detail: columns.texts('thread.detail')
		},
		/**
		   `time` is empty if the profile has none, and `side` unless it is a comparison.
		 */
		samples: {
			node: columns.numbers('sample.node'),
			event: columns.numbers('sample.event'),
			thread: columns.numbers('sample.thread'),
			side: columns.numbers('sample.side'),
			time: columns.numbers('sample.time'),
			count: columns.numbers('sample.count'),
			weight: columns.numbers('sample.weight'),
		},
		/** A marker has a `duration` of 0. */
		regions: {
			name: columns.numbers('region.name'),
			thread: columns.numbers('region.thread'),
			isProcessWide: columns.numbers('region.is_process_wide'),
			start: columns.numbers('region.start'),
			duration: columns.numbers('region.duration'),
		},
		regionNames: columns.texts('region_name.text'),
		/** The rows of a comparison's table. */
		changes: {
			functionId: columns.numbers('change.function'),
			before: columns.numbers('change.before'),
			after: columns.numbers('change.after'),
			verdict: columns.texts('change.verdict'),
		},
	};
}
