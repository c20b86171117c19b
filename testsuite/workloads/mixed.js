// Spends much of its time in V8's built-ins, and compiles new functions all along.
const words = Array.from({ length: 5000 }, (_, i) => ((i * 2654435761) >>> 0).toString(36));

function count() {
	const counts = new Map();
	for (const word of words) {
		const key = word.slice(0, 2) + "_";
		counts.set(key, (counts.get(key) ?? 0) + 1);
	}
}

function sort() {
	[...words].sort(function compare(a, b) {
		return a < b ? -1 : 1;
	});
}

function compile(seed) {
	const made = new Function("n", `let s = ${seed}; while (n--) s = (s * 3 + n) | 0; return s;`);
	for (let i = 0; i < 40; i++) made(20000);
}

for (let round = 0; round < Number(process.argv[2] ?? 150); round++) {
	count();
	sort();
	compile(round);
}
