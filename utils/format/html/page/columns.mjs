// Unpacks the page's data. ../columns.h describes the bytes.

const STEPS = 2, ARRAY = 3;

class Cursor {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	/** Unsigned LEB128. Shifts would cut it to 32 bits. */
	number() {
		let byte = this.bytes[this.at++], value = byte & 127;

		for (let scale = 128; byte & 128; scale *= 128) {
			byte = this.bytes[this.at++];
			value += (byte & 127) * scale;
		}
		return value;
	}

	/** Bytes that follow their length. */
	run() {
		const size = this.number();

		return this.bytes.subarray(this.at, this.at += size);
	}
}

/** @typedef {{encoding: number, count: number, greatest: number, bytes: Uint8Array}} Column */
/** @typedef {Uint8Array | Uint16Array | Int32Array | Float64Array} Numbers */

/**
 * The narrowest kind of array for whole numbers up to `greatest`. Touching fresh memory takes
 * longer than most of what is done with it.
 * @param {number} greatest
 */
export function arrayFor(greatest) {
	if (greatest < 2 ** 16)
		return greatest < 2 ** 8 ? Uint8Array : Uint16Array;
	return greatest < 2 ** 31 ? Int32Array : Float64Array;
}

/** @param {Uint8Array} bytes @param {Numbers} values */
function decodeNumbers(bytes, values) {
	const cursor = new Cursor(bytes);
	let i = 0;

	while (cursor.at < bytes.length)
		values[i++] = cursor.number();
	return i && values[i - 1] ? values.fill(values[i - 1], i) : values;
}

/** @param {Uint8Array} bytes @param {Numbers} values */
function decodeSteps(bytes, values) {
	const cursor = new Cursor(bytes);

	for (let i = 0, number = 0, greatest = 0; i < values.length; i++) {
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
				greatest: cursor.number(),
				bytes: cursor.run()
			};
		}
	}

	/** @param {string} name */
	texts(name) {
		return this.decoder.decode(this.named[name].bytes)
			.split('\n', this.named[name].count);
	}

	/**
	 * @param {string} name
	 * @param {number} [room] the greatest that the caller will store in it; not for an ARRAY
	 * @returns {Numbers}
	 */
	numbers(name, room = 0) {
		const {encoding, count, greatest, bytes} = this.named[name];
		const Values = arrayFor(Math.max(greatest, room));

		// The copy is aligned.
		if (encoding === ARRAY)
			return new Values(bytes.slice().buffer);
		return (encoding === STEPS ? decodeSteps : decodeNumbers)(bytes, new Values(count));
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

/** @param {string[]} pieces in base64 */
export async function unpackColumns(pieces) {
	// @ts-ignore TypeScript before 5.1 does not know it.
	const inflater = new DecompressionStream('deflate');
	const writer = inflater.writable.getWriter();

	for (const piece of pieces)
		writer.write(bytesOf(piece));
	writer.close();
	return new Columns(new Uint8Array(await new Response(inflater.readable).arrayBuffer()));
}
