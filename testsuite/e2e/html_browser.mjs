// Opens pages in headless Chromium, through playwright-core, which is looked for in NODE_PATH.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {createRequire} from 'node:module';
import {pathToFileURL} from 'node:url';

const {chromium} = createRequire(import.meta.url)('playwright-core');
const OFFLINE = [
	'--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
	'--disable-background-networking', '--disable-component-update'
];

/** Calls `use` with the page once it is ready. Any request, dialog or complaint is a failure. */
export async function withPage(path, options, use, settlingMs = 0) {
	const executablePath = execFileSync('sh', ['-c', 'command -v chromium']).toString().trim();
	const browser = await chromium.launch({executablePath, args: OFFLINE});
	const address = pathToFileURL(path).href, troubles = [];

	try {
		const page =
			await browser.newPage({viewport: {width: 1200, height: 1000}, ...options});

		page.on('console', message => troubles.push(message.text()));
		page.on('pageerror', error => troubles.push(error.stack));
		page.on('dialog', dialog => troubles.push(dialog.message()) && dialog.dismiss());
		page.on('request',
			request => request.url() === address || troubles.push(request.url()));
		await page.waitForTimeout(settlingMs);
		await page.goto(address);
		if (options.javaScriptEnabled !== false)
			await page.locator('#functions thead').waitFor();
		await use(page);
	} finally {
		await browser.close();
		assert.deepEqual(troubles, []);
	}
}
