// Which functions a search finds.

/**
 * Plain text, or a regular expression between slashes. Letter case does not matter.
 * @param {string} query
 * @returns {(name: string) => boolean}
 * @throws {SyntaxError}
 */
function matcherFor(query) {
	if (/^\/.+\/$/.test(query)) {
		const pattern = new RegExp(query.slice(1, -1), 'i');

		return name => pattern.test(name);
	}
	const lower = query.toLowerCase();

	return name => name.toLowerCase().includes(lower);
}

/**
 * @param {import('./profile.mjs').Profile} profile @param {string} query
 * @returns {Uint8Array | null} 1 for each function that matches; null if nothing is asked
 * @throws {SyntaxError}
 */
export function findFunctions({functions}, query) {
	if (!query.trim())
		return null;
	const matches = matcherFor(query.trim());

	return Uint8Array.from(functions.name, (name, id) => Number(id > 0 && matches(name)));
}
