// A drawing of any height in a scrolling element. The canvas covers only the part in view.

import {hideTooltip} from './dom.mjs';

export class Surface {
	/**
	 * @param {HTMLElement} scroller holds a div that holds a canvas @param {() => void} paint
	 */
	constructor(scroller, paint) {
		this.scroller = scroller;
		this.sheet = /** @type {HTMLElement} */ (scroller.firstElementChild);
		this.canvas = /** @type {HTMLCanvasElement} */ (this.sheet.firstElementChild);
		this.context =
			/** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
		this.paint = paint;
		this.isDue = false;
		this.paintedSize = '';
		scroller.addEventListener('scroll', () => {
			hideTooltip();
			this.repaintSoon();
		});
		new ResizeObserver(() => {
			if (this.paintedSize !== `${this.width} ${this.height}`)
				this.repaintSoon();
		}).observe(scroller);
	}

	get width() {
		return this.scroller.clientWidth;
	}

	get height() {
		return this.scroller.clientHeight;
	}

	get top() {
		return this.scroller.scrollTop;
	}

	repaintSoon() {
		if (this.isDue)
			return;
		this.isDue = true;
		requestAnimationFrame(() => {
			this.isDue = false;
			this.paint();
		});
	}

	/** @param {number} height of the whole drawing */
	setExtent(height) {
		this.sheet.style.height = `${height}px`;
	}

	/** Clears it. The context takes the whole drawing's coordinates. */
	begin() {
		const {canvas, context, width, height} = this, scale = devicePixelRatio;

		this.paintedSize = `${width} ${height}`;
		canvas.style.height = `${height}px`;
		canvas.width = Math.round(width * scale);
		canvas.height = Math.round(height * scale);
		context.setTransform(scale, 0, 0, scale, 0, -Math.round(this.top * scale));
		context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
		context.textBaseline = 'middle';
		// Without ligatures, which in some fonts make "0×1" of "0x1".
		Object.assign(context, {textRendering: 'optimizeSpeed'});
		return context;
	}

	/**
	 * Where in the drawing the pointer is.
	 * @param {MouseEvent} event
	 */
	pointOf({clientX, clientY}) {
		const {left, top} = this.canvas.getBoundingClientRect();

		return {x: clientX - left, y: clientY - top + this.top};
	}

	/**
	 * The inverse of pointOf().
	 * @param {number} x @param {number} y
	 */
	inWindow(x, y) {
		const {left, top} = this.canvas.getBoundingClientRect();

		return {clientX: left + x, clientY: top + y - this.top};
	}

	/**
	 * Scrolls as little as brings a stretch into view.
	 * @param {number} from @param {number} to
	 */
	reveal(from, to) {
		this.scroller.scrollTop = Math.min(from, Math.max(this.top, to - this.height));
	}

	/**
	 * Writes as much of `text` as fits in `room`.
	 * @param {string} text @param {number} x @param {number} y @param {number} room
	 */
	write(text, x, y, room) {
		const NARROWEST_LETTER = 3, FEWEST_LETTERS = 3, {context} = this;
		let length = Math.min(text.length, Math.floor(room / NARROWEST_LETTER));

		while (length >= Math.min(FEWEST_LETTERS, text.length) && length > 0) {
			const shown = length < text.length ? `${text.slice(0, length)}…` : text;
			const {width} = context.measureText(shown);

			if (width <= room) {
				context.fillText(shown, x, y);
				return;
			}
			length = Math.min(length - 1, Math.ceil(length * room / width));
		}
	}
}
