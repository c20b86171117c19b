// Numbers and names as the page shows them.

/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']];

/** @param {number} count */
export function countText(count) {
	// Intl.NumberFormat would hold up the first drawing, to load its tables.
	return count.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
	return `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} part @param {number} whole */
export function percentText(part, whole) {
	return `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
}

/** @param {number} nanoseconds */
export function timeText(nanoseconds) {
	const [size, unit] = TIME_UNITS.find(([size]) => nanoseconds >= size) ?? [1e6, 'ms'];
	const value = nanoseconds / size;

	return `${value >= 100 ? countText(value) : Number(value.toPrecision(3))} ${unit}`;
}

/** @param {number} weight @param {string} unit an event's */
export function weightText(weight, unit) {
	return unit === 'ns' ? timeText(weight) : `${countText(weight)} ${unit}`.trim();
}

/** @param {number} before @param {number} after @param {string} unit */
export function changeText(before, after, unit) {
	const sign = after < before ? '−' : after > before ? '+' : '';

	return sign + weightText(Math.abs(after - before), unit);
}

/** @param {number} before @param {number} after */
export function relativeChangeText(before, after) {
	if (!before || !after)
		return before ? 'gone' : after ? 'new' : '';
	return `${after < before ? '−' : '+'}${(100 * Math.abs(after / before - 1)).toFixed(1)}%`;
}
