// Spends 75% of its time in three() and 25% in one(), for the seconds that it is given.
function three(n) {
	let x = 1;
	for (let i = 0; i < n; i++) x = (Math.imul(x, 31) + i) | 0;
	return x;
}

function one(n) {
	let x = 2;
	for (let i = 0; i < n; i++) x = (Math.imul(x, 31) + i) | 0;
	return x;
}

// A call through a table of many targets is not inlined.
const jobs = [three, one, (n) => n, (n) => -n, (n) => n + 1, (n) => n - 1];

function outer() {
	let sum = 0;
	for (let i = 0; i < jobs.length; i++) sum += jobs[i](i ? 100000 : 300000);
	return sum;
}

function main(seconds) {
	let sum = 0;
	for (const end = Date.now() + 1000 * seconds; Date.now() < end; ) sum += outer();
	console.log(sum === 0.5 ? "odd" : "done");
}

main(Number(process.argv[2] ?? 1));
