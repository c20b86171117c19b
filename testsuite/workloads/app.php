<?php
// Spends 75% of its time in three() and 25% in one(), for the seconds that it is given.
function three(int $n): int {
	$x = 1;
	for ($i = 0; $i < $n; $i++) $x = ($x * 31 + $i) & 0xffffff;
	return $x;
}

function one(int $n): int {
	$x = 2;
	for ($i = 0; $i < $n; $i++) $x = ($x * 31 + $i) & 0xffffff;
	return $x;
}

function words(int $n): int {
	$parts = [];
	for ($i = 0; $i < $n; $i++) $parts[] = md5((string)$i);
	return count($parts);
}

for ($end = microtime(true) + (float)$argv[1]; microtime(true) < $end;) {
	three(300000);
	one(100000);
	words(200);
}
echo "done\n";
