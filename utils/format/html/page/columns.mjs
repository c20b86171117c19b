// Unpacks the page's data. ../columns.h describes the bytes.

const STEPS = 2;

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

/** @typedef {{encoding: number, count: number, bytes: Uint8Array}} Column */

/**
 * @template {Int32Array | Float64Array} Values
 * @param {Column} column @param {Values} values
 */
function decode({encoding, bytes}, values) {
	const cursor = new Cursor(bytes);
	let i = 0, number = 0;

	if (encoding !== STEPS) {
		while (cursor.at < bytes.length)
			values[i++] = number = cursor.number();
		if (number)
			values.fill(number, i);
		return values;
	}
	for (let greatest = 0; i < values.length; i++) {
		if (cursor.at < bytes.length)
			number = cursor.number();
		values[i] = number & 1 ? greatest - (number + 1) / 2 : greatest += number / 2;
	}
	return values;
}

export class Columns {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		/** @type {Record<string, Column>} */
		this.named = {};
		this.decoder = new TextDecoder('utf-8', {ignoreBOM: true});
		for (const cursor = new Cursor(bytes); cursor.at < bytes.length;) {
			const name = this.decoder.decode(cursor.run());

			this.named[name] = {
				encoding: cursor.number(),
				count: cursor.number(),
				bytes: cursor.run()
			};
		}
	}

	/** @param {string} name */
	texts(name) {
		return this.decoder.decode(this.named[name].bytes)
			.split('\n', this.named[name].count);
	}

	/** @param {string} name */
	numbers(name) {
		return decode(this.named[name], new Float64Array(this.named[name].count));
	}

	/**
	 * Numbers below 2^31.
	 * @param {string} name
	 */
	ids(name) {
		return decode(this.named[name], new Int32Array(this.named[name].count));
	}
}

/** @param {string} base64 */
function bytesOf(base64) {
	// Browsers have had this since 2025, and it is several times faster.
	const {fromBase64} =
		/** @type {{fromBase64?: (text: string) => Uint8Array}} */ (Uint8Array);

	if (fromBase64)
		return fromBase64(base64);
	const letters = atob(base64), bytes = new Uint8Array(letters.length);

	for (let i = 0; i < bytes.length; i++)
		bytes[i] = letters.charCodeAt(i);
	return bytes;
}

/** @param {string} base64 */
export async function unpackColumns(base64) {
	// @ts-ignore TypeScript before 5.1 does not know it.
	const inflater = new DecompressionStream('deflate');
	const writer = inflater.writable.getWriter();

	writer.write(bytesOf(base64));
	writer.close();
	return new Columns(new Uint8Array(await new Response(inflater.readable).arrayBuffer()));
}
