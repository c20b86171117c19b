// Unpacks the page's data. ../columns.h describes the bytes.

/** @typedef {{numbers: Map<string, Float64Array>, texts: Map<string, string[]>}} Columns */

const ENCODING = {
	texts: 0,
	numbers: 1,
	steps: 2
};

class Cursor {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	/** Unsigned LEB128. Shifts would cut it to 32 bits. */
	number() {
		let value = 0;

		for (let scale = 1;; scale *= 128) {
			const byte = this.bytes[this.at++];

			value += (byte & 127) * scale;
			if (!(byte & 128))
				return value;
		}
	}

	/** Bytes that follow their length. */
	run() {
		const size = this.number();

		return this.bytes.subarray(this.at, this.at += size);
	}
}

/** @param {Uint8Array} bytes @param {number} count */
function readNumbers(bytes, count) {
	const cursor = new Cursor(bytes), values = new Float64Array(count);

	for (let i = 0; i < count; i++)
		values[i] = cursor.number();
	return values;
}

/** @param {Float64Array} steps */
function addUpSteps(steps) {
	for (let i = 0, value = 0; i < steps.length; i++) {
		const half = Math.floor(steps[i] / 2);

		steps[i] = value += half * 2 === steps[i] ? half : -half - 1;
	}
	return steps;
}

/** @param {string} base64 */
async function inflate(base64) {
	const letters = atob(base64), packed = new Uint8Array(letters.length);

	for (let i = 0; i < packed.length; i++)
		packed[i] = letters.charCodeAt(i);
	// @ts-ignore TypeScript before 5.1 does not know it.
	const inflater = new DecompressionStream('deflate');
	const writer = inflater.writable.getWriter();

	writer.write(packed);
	writer.close();
	return new Uint8Array(await new Response(inflater.readable).arrayBuffer());
}

/** @param {string} base64 @returns {Promise<Columns>} */
export async function unpackColumns(base64) {
	const cursor = new Cursor(await inflate(base64));
	const decoder = new TextDecoder('utf-8', {ignoreBOM: true});
	const numbers = new Map(), texts = new Map();

	while (cursor.at < cursor.bytes.length) {
		const name = decoder.decode(cursor.run());
		const encoding = cursor.number(), count = cursor.number(), bytes = cursor.run();

		if (encoding === ENCODING.texts)
			texts.set(name, decoder.decode(bytes).split('\n', count));
		else if (encoding === ENCODING.steps)
			numbers.set(name, addUpSteps(readNumbers(bytes, count)));
		else
			numbers.set(name, readNumbers(bytes, count));
	}
	return {numbers, texts};
}
