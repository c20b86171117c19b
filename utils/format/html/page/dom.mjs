// Making and finding elements. Names from the profile only ever become text nodes.

/** @param {string} id */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function inputById(id) {
	return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} content */
export function element(tag, className, ...content) {
	const made = document.createElement(tag);

	if (className)
		made.className = className;
	made.append(...content);
	return made;
}

/**
 * Shows the tooltip beside a point of the window.
 * @param {{clientX: number, clientY: number}} point @param {HTMLElement[]} lines
 */
export function showTooltip({clientX, clientY}, lines) {
	const GAP = 14, tooltip = byId('tooltip');

	tooltip.replaceChildren(...lines);
	tooltip.hidden = false;
	const {width, height} = tooltip.getBoundingClientRect();
	const left =
		Math.min(clientX + GAP, document.documentElement.clientWidth - width - GAP / 2);
	const top = clientY + GAP + height < innerHeight ? clientY + GAP : clientY - GAP - height;

	tooltip.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}

export function hideTooltip() {
	byId('tooltip').hidden = true;
}

/**
 * A line of a tooltip.
 * @param {string} label @param {string} value
 */
export function figure(label, value) {
	return element('div', 'figure', element('span', 'muted', label),
		       element('span', '', value));
}
