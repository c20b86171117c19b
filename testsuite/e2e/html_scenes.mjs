// node html_scenes.mjs SCENE [ARGUMENT]... uses page.html as a reader would, and compares what it
// shows with the report of the session in the current folder.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';

import {withPage} from './html_browser.mjs';

const ROW_HEIGHT = 19;
const [scene, ...given] = process.argv.slice(2);

const report = (...options) => JSON.parse(execFileSync(
	'opsis', ['report', '--format', 'json', ...options], {stdio: 'pipe', maxBuffer: 1e9}));
const numberIn = text => Number(/[\d,]+(?= sample)/.exec(text)[0].replaceAll(',', ''));
const samplesIn = async (page, selector) => numberIn(await page.textContent(selector));
const names = page => page.locator('td.function').allTextContents();
const settle = page =>
	page.evaluate(() => new Promise(done => requestAnimationFrame(() => setTimeout(done))));

/** A point of a canvas, by its share of the width and its distance from the top. */
async function pointIn(page, selector, share, y) {
	const box = await page.locator(`${selector} canvas`).boundingBox();

	return [box.x + share * box.width, box.y + y];
}

const boxAt = (page, share, depth) => pointIn(page, '#flame', share, (depth + 0.5) * ROW_HEIGHT);

async function nameAt(page, share, depth) {
	await settle(page);
	await page.mouse.move(...await boxAt(page, share, depth));
	return await page.isVisible('#tooltip .name') ? page.textContent('#tooltip .name') : null;
}

async function depthOf(page, name, share) {
	for (let depth = 0; depth < 12; depth++) {
		if (await nameAt(page, share, depth) === name)
			return depth;
	}
	assert.fail(`${name} is not drawn at ${share}`);
}

async function colourAt(page, share, depth) {
	await settle(page);
	const [red, green, blue] =
		await page.locator('#flame canvas').evaluate((canvas, [x, y]) => {
			const copy = new OffscreenCanvas(1, 1).getContext('2d');

			copy.drawImage(canvas, -Math.round(x * canvas.width), -y);
			return [...copy.getImageData(0, 0, 1, 1).data];
		}, [share, depth * ROW_HEIGHT + 2]);

	return {red, green, blue};
}

async function press(page, ...keys) {
	await page.focus('#flame');
	for (const key of keys)
		await page.keyboard.press(key);
	await settle(page);
}

/** The table and the count of samples are those of the report with these options. */
async function showsReport(page, ...options) {
	const {rows} = report(...options);
	const shown =
		await page.locator('tbody tr')
			.evaluateAll(
				all => all.map(({cells}) => `${cells[4].textContent} ${
						       cells[2].textContent.replace(/,/g, '')}`));

	assert.equal(await samplesIn(page, '#selected'),
		     rows.reduce((sum, row) => sum + row.samples, 0));
	assert.deepEqual(shown.filter(row => !row.endsWith(' 0')).sort(),
			 rows.map(row => `${row.symbol} ${row.samples}`).sort());
}

const totalOf = name => report('--callgraph').rows.find(row => row.symbol === name).total_samples;

/**
 * These are for `regions tasks`, where thirty() has two thirds of the time, and ten() two ninths.
 */
const TASK_SCENES = {
	async zoom(page) {
		const depth = await depthOf(page, 'ten', 0.77);

		assert.equal(await samplesIn(page, '#tooltip'), totalOf('ten'));
		assert.equal(await nameAt(page, 0.1, depth), 'thirty');
		await page.mouse.click(...await boxAt(page, 0.77, depth));
		await page.locator('#flame').evaluate(flame => flame.scrollTop = 0);
		assert.equal(await nameAt(page, 0.1, depth), 'ten');
		await press(page, 'Escape');
		assert.equal(await nameAt(page, 0.11, depth), 'thirty');

		await press(page, 'Home', ...Array(depth).fill('ArrowDown'), 'ArrowRight', 'Enter');
		assert.match(await page.textContent('#zoomed'), /^ten /);
		await page.click('#reset');
		await page.click('text=Bottom up');
		assert.equal(await nameAt(page, 0.1, 1), 'thirty');
		assert.equal(await nameAt(page, 0.1, 2), 'tasks');
		await page.click('td >> text="ten"');
		assert.equal(await nameAt(page, 0.9, 0), 'ten');
		assert.equal(await samplesIn(page, '#tooltip'), totalOf('ten'));
	},

	async search(page) {
		const depth = await depthOf(page, 'thirty', 0.3),
		      plain = await colourAt(page, 0.2, depth);

		await press(page, '/', ...'THIRT');
		assert.equal(await samplesIn(page, '#search-result'), totalOf('thirty'));
		assert.deepEqual(await names(page), ['thirty']);
		assert(plain.green > plain.blue);
		const found = await colourAt(page, 0.2, depth);
		assert(found.blue > found.green);

		await page.fill('#search', '/^(main|thirty)$/');
		assert.equal(await samplesIn(page, '#search-result'), totalOf('main'));
		await page.fill('#search', '/(/');
		assert.equal(await page.textContent('#search-result'), 'not a regular expression');
		await page.keyboard.press('Escape');
		await showsReport(page);
	},

	async range(page) {
		await page.mouse.move(...await pointIn(page, '#timeline', 0.4, 28));
		await page.mouse.down();
		await page.mouse.move(...await pointIn(page, '#timeline', 0.7, 28), {steps: 3});
		await page.mouse.up();
		assert(await samplesIn(page, '#selected') < report().quality.samples);
		await showsReport(
			page, '--time',
			`${await page.inputValue('#from')}-${await page.inputValue('#to')}`);

		await page.click('#clear-selection');
		await showsReport(page);
		await page.fill('#to', '0.05');
		await page.keyboard.press('Enter');
		await showsReport(page, '--time', '-0.05');
	},

	async sort(page) {
		await page.click('th >> text=Function');
		const rising = (await names(page)).map(name => name.toLowerCase());

		assert.deepEqual(rising, [...rising].sort());
		await page.click('th >> text=Samples');
		assert.deepEqual((await names(page)).slice(0, 2), ['thirty', 'ten']);
	},

	async theme(page) {
		const light = await colourAt(page, 0.5, 0);

		await page.click('#theme');
		assert(light.red > 180 && (await colourAt(page, 0.5, 0)).red < 80);
	},
};

const SCENES = {
	async tasks(page) {
		for (const play of Object.values(TASK_SCENES)) {
			await play(page);
			await page.reload();
			await page.locator('#functions thead').waitFor();
		}
	},

	async hostile(page) {
		const shown = await names(page);

		for (const name of given) {
			assert(shown.includes(name), name);
			await page.fill('#search', name);
			await page.click('td button');
			assert.equal(await nameAt(page, 0.5, 0), name);
			await page.fill('#search', '');
		}
		await page.mouse.click(...await pointIn(page, '#timeline', 0.6, 48));
		await page.mouse.move(...await pointIn(page, '#timeline', 0.61, 48));
		assert.match(await page.textContent('#tooltip .name'), /<\/script>"task"/);
		assert(await samplesIn(page, '#selected') > 0);
		assert.notEqual(await page.inputValue('#from'), '');
		assert.equal(await page.locator('img, i').count(), 0);
	},

	async without_script(page) {
		assert.match(await page.innerText('#functions'), /\tthirty\t/);
		assert(!await page.isVisible('#flame-panel'));
	},

	async phone(page) {
		assert(await page.evaluate(() => document.documentElement.scrollWidth <=
						 innerWidth));
		await page.touchscreen.tap(...await boxAt(page, 0.5, 1));
		await page.locator('#reset').waitFor();
	},

	async crowd(page) {
		await page.locator('#timeline').evaluate(timeline => timeline.scrollTop = 1e9);
		await settle(page);
		const point = await pointIn(page, '#timeline', 0.02, 100);

		await page.mouse.move(...point);
		const [tid] = /\d+/.exec(await page.textContent('#tooltip .place'));
		await page.mouse.click(...point);
		await showsReport(page, '--thread', tid);
	},

	async deep(page) {
		await press(page, 'End');
		assert(await page.locator('#flame').evaluate(flame => flame.scrollTop) >
		       2900 * ROW_HEIGHT);
		await page.check('#fold');
		await settle(page);
		assert.equal(await nameAt(page, 0.3, await depthOf(page, 'recurse', 0.3) + 1),
			     'leaf');
	},

	async events(page) {
		for (const event of given) {
			await page.selectOption('#event', event);
			assert.equal(await samplesIn(page, '#selected'),
				     report('--event', event).quality.samples);
		}
	},

	async no_times(page) {
		assert(!await page.isVisible('#timeline'));
		await showsReport(page);
	},

	async no_samples(page) {
		assert(await page.isVisible('#no-samples'));
		await press(page, 'ArrowDown', 'End', 'Enter', '/', 'x');
		await page.click('th >> text=Function');
	},

	async comparison(page) {
		const depth = await depthOf(page, 'grows', 0.1),
		      grown = await colourAt(page, 0.12, depth);

		assert.match(await page.textContent('#tooltip'), /Before.*After.*Change\+/);
		assert(grown.red > grown.blue + 40);
		assert.equal((await names(page))[0], 'grows');
		assert.equal(await page.textContent('td.verdict'), 'yes');
		await page.click('#widths >> text=Before');
		assert.equal(await nameAt(page, 0.5, 0), 'all');
	},
};

const OPTIONS = {
	without_script: {javaScriptEnabled: false},
	phone: {viewport: {width: 360, height: 740}, isMobile: true, hasTouch: true},
};

await withPage('page.html', OPTIONS[scene] ?? {}, SCENES[scene]);
