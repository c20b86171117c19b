// node html_draw.mjs PAGE MS prints the seconds from asking for the page to its first drawing, and
// to the end of its start-up. The browser first gets MS milliseconds to finish its own start.

import {withPage} from '../e2e/html_browser.mjs';

await withPage(process.argv[2], {}, async page => {
	const marks = await page.evaluate(
		() => performance.getEntriesByType('mark').map(mark => mark.startTime));

	console.log(marks.map(milliseconds => milliseconds / 1000).join(' '));
}, Number(process.argv[3]));
