// node html_data.mjs PAGE prints what a page holds as JSON. It reads it with the page's own
// modules, and needs no browser.

import assert from 'node:assert/strict';
import {createHash} from 'node:crypto';
import {readFileSync} from 'node:fs';

import {BoxTree} from '../../utils/format/html/page/boxes.mjs';
import {unpackColumns} from '../../utils/format/html/page/columns.mjs';
import {Costs, functionCosts} from '../../utils/format/html/page/costs.mjs';
import {KINDS, readProfile} from '../../utils/format/html/page/profile.mjs';

const html = new TextDecoder('utf-8', {fatal: true}).decode(readFileSync(process.argv[2]));
const [, script] = /<script type="module" async>(.*?)<\/script>/s.exec(html);
const pieces = [...html.matchAll(/class="data">([^<]*)<\/script>/g)].map(match => match[1]);
const profile = readProfile(await unpackColumns(pieces));
const {name, kind} = profile.functions;

assert(html.includes(`'sha256-${createHash('sha256').update(script).digest('base64')}'`));
// This only compiles it, which finds two modules that define one name.
new Function(script.replace(/^export /gm, ''));

/** The flame graph's boxes that have a cost of their own, as folded stacks from the root. */
function stacksOf(costs, shape) {
	const tree =
		new BoxTree(profile, costs, {inverted: false, folded: false, focus: 0, ...shape});
	const samplesOf = box => tree.costOf(box, costs).samples;
	const below = (box, path) => {
		const children = tree.childrenOf(box);
		const own =
			children.reduce((rest, child) => rest - samplesOf(child), samplesOf(box));

		return children.flatMap(child => below(child, [...path, name[child.functionId]]))
			.concat(own ? [`${path.join(';')} ${own}`] : []);
	};

	return below(tree.root, []).sort();
}

function describe(event, side) {
	const costs = new Costs(profile, {event, range: null, threads: new Set()}, side);
	const {self, total} = functionCosts(profile, costs);
	const rows = name.map((symbol, id) => ({
				      symbol,
				      kind: KINDS[kind[id]],
				      samples: self.samples[id],
				      weight: self.weight[id],
				      total: total.samples[id],
			      }));

	return {
		event: profile.events.name[event],
		weight: costs.total.weight[0],
		rows: rows.filter(row => row.kind !== 'process' && row.total),
		stacks: stacksOf(costs, {}),
		inverted: stacksOf(costs, {inverted: true}),
	};
}

const unescaped = text => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
const cellsOf = row => [...row.matchAll(/<td[^>]*>([^<]*)<\/td>/g)].map(cell => unescaped(cell[1]));

console.log(JSON.stringify({
	parts: profile.sides.runs.length ? [describe(0, 0), describe(0, 1)]
					 : profile.events.name.map((_, event) => describe(event)),
	table: (html.match(/^<tr><td.*$/gm) ?? []).map(cellsOf),
	regions: [...profile.regions.name].map(id => profile.regionNames[id]),
	times: profile.samples.time.length,
}));
