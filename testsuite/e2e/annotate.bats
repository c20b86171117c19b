#!/usr/bin/env bats
# opsis annotate, on loops whose times are known.

load common
load hostile
load jit

setup_file() {
	need_sampling
	cd "$BATS_FILE_TMPDIR" || return
	cp --no-preserve=mode "$WORKLOADS"/{two_loops.c,spin.h} .
	gcc -O2 -g two_loops.c -o two_loops
	"$OPSIS_BUILD/opsis" record -q -e cpu-clock -F 2000 --no-callgraph ./two_loops
	export LOOPS=$PWD
}

loops() { opsis annotate --session-dir "$LOOPS/opsis_data" "$@"; }
line_of() { grep -n "$1" "$WORKLOADS/$2" | cut -d: -f1; }

# rows EXPRESSION: a Python expression of `r`, the rows of the CSV on stdin.
rows() { python3 -c "import csv, sys; r = list(csv.DictReader(sys.stdin)); print($1)"; }
sum_of() { rows "sum(int(x['samples']) for x in r if x['kind'] == '$1')"; }

# One sample at the start of two_loops, in a copy of the program that the test may change.
import_copy() {
	cp "$LOOPS/two_loops" copy
	printf 'image,embedded_offset,address,samples\ncopy,0,0x%s,7\n' \
		"$(nm copy | sed -n 's/ t two_loops$//p')" >samples.csv
	opsis import samples.csv
}

@test "a loop built to be hot is the hottest line in C, and cold code is left out" {
	run -0 loops
	holds "${lines[0]}" "samples, 0 lost"
	[[ $(grep -m 1 'of the profile' <<<"$output") == "two_loops in two_loops: "* ]]
	holds "$output" "hottest line: two_loops.c:$(line_of 'the hot loop' two_loops.c),"
	holds "$output" "lesser in two_loops: "
	between 65 "$(loops -s | awk '/the hot loop/ { print $1 + 0 }')" 88
	between 12 "$(loops -s | awk '/the warm loop/ { print $1 + 0 }')" 35
	lacks "$(loops -s)" "far from both"
	holds "$(loops -s two_loops)" "far from both"
	holds "$(loops -s --whole)" "far from both"
	lacks "$(loops -s two_loops -C 0)" counter
	lacks "$(loops -s)" instruction
	lacks "$(loops -a)" SPIN
	lacks "$(loops -t 50)" "lesser in"
}

@test "lines and instructions each add up to the function's samples" {
	samples=$(samples_of two_loops --session-dir "$LOOPS/opsis_data")
	between 150 "$samples" 400
	loops --format csv two_loops >rows.csv
	[ "$(sum_of line <rows.csv)" = "$samples" ]
	[ "$(sum_of instruction <rows.csv)" = "$samples" ]
}

@test "the instructions are those that objdump shows, with calls and variables named" {
	need_x86
	plain() { sed -E 's/ <two_loops[^>]*>//; s/[ \t]+/ /g'; }
	loops -a two_loops | sed -nE 's/^.{17} +([0-9a-f]+) [ >] ([a-z])/\1 \2/p' | plain >ours
	objdump --disassemble=two_loops --no-show-raw-insn "$LOOPS/two_loops" |
		sed -nE 's/^ +([0-9a-f]+):\t/\1 /p' | plain >theirs
	diff ours theirs
	holds "$(cat ours)" "<clock_gettime@plt>"
	holds "$(cat ours)" "<counter>"
	holds "$(loops -a --intel two_loops)" "QWORD PTR"
}

@test "a loop that is inlined twice over is the hottest line in C++, and its call has the total" {
	for compiler in g++ clang++; do
		[ $compiler = g++ ] || [ -n "${OPSIS_SLOW_TESTS:-}" ] || continue
		COMPILER=$compiler compile inlined.cc inlined -g
		opsis record -q --no-callgraph ./inlined
		run -0 opsis annotate --source
		holds "$output" "hottest line: inlined.cc:$(line_of 'the hot line' inlined.cc),"
		holds "$output" "geometry::Grid<>::innermost (inlined)"
		between 65 "$(awk '/the call/ { print $1 + 0 }' <<<"$output")" 85
		for name in outer OUTER geometry::outer 'geometry::outer<double>' '*out*' "$(nm -j inlined | grep outer)"; do
			holds "$(opsis annotate -s "$name")" "the hot line"
		done
		run -0 opsis annotate -s Grid::middle
		holds "$output" "Grid::middle, inlined in geometry::outer<>"
		holds "$output" "inlined.cc:$(line_of 'the hot line' inlined.cc), 100.00%"
	done
}

@test "a loop in iJIT code is the hottest line of its line table" {
	build_toy
	toy ijit split
	run -0 opsis annotate sixty
	holds "$output" "hottest line: script.toy:11,"
	holds "$output" "note: no source: there is no script.toy"
	holds "$output" 'dec    %ecx'
	seq -f 'statement %g' 12 >script.toy
	between 95 "$(opsis annotate -s sixty | awk '/statement 11/ { print $1 + 0 }')" 100
	holds "$(opannotate --session-dir opsis_data -s | grep 'statement 10')" "/* sixty total: "
}

@test "a method from a perf map has the instructions that were in its process" {
	need_slow
	build_toy
	toy map split
	run -0 opsis annotate sixty
	holds "$output" "no source lines for [jit:toy]"
	holds "$output" 'dec    %ecx'
}

@test "an embedded image is annotated; an SPU program has its counts by address" {
	import_copy
	{ head -c 4096 /dev/zero && cat copy; } >container
	sed -i 's/^copy,0,/container,4096,/' samples.csv
	mapfile -t offsets < <(python3 "$WORKLOADS/make_ppe.py" cell fft)
	tail -c +$((offsets[0] + 1)) cell >fft.elf
	address=$(readelf -sW fft.elf | awk '$NF == "fft_second" { print $2 }')
	echo "cell,${offsets[0]},0x$address,5" >>samples.csv
	opsis import samples.csv
	run -0 opsis annotate
	holds "$output" "two_loops in container@0x1000: 58.33%"
	holds "$output" "the warm loop"
	run -0 --separate-stderr opsis annotate -a fft_second --format csv
	[ "$(rows "r[0]['samples'], int(r[0]['address'], 16)" <<<"$output")" = "5 $((0x$address))" ]
	[ -n "$(rows "r[0]['text']" <<<"$output")" ] || holds "${stderr?}" "cannot disassemble SPU code"
}

@test "an image that has changed is not read, and the counts stay" {
	import_copy
	gcc -O0 -g "$LOOPS/two_loops.c" -o copy
	run -0 opsis annotate
	holds "$output" "no instructions for copy: $PWD/copy has changed since it was recorded"
	holds "$output" "no source lines for copy"
	lacks "$output" SPIN
	[[ ${lines[-1]} =~ ^\ 100.00%\ +7\ +[0-9a-f]+$ ]]
}

@test "a source that is newer, cut or missing is told, and costs only its text" {
	lacks "$(loops)" "is newer"
	mkdir moved
	head -n 15 "$LOOPS/two_loops.c" >moved/two_loops.c
	run -0 loops -s --source-map "$LOOPS=moved" two_loops
	holds "$output" "moved/two_loops.c is newer than two_loops"
	holds "$output" "the warm loop"
	rm moved/two_loops.c
	run -0 loops -s --source-map "$LOOPS=moved" two_loops
	holds "$output" "moved/two_loops.c; say where it is with --source-map"
	between 65 "$(awk "\$NF == $(line_of 'the hot loop' two_loops.c) { print \$1 + 0 }" <<<"$output")" 88
}

@test "without debug information there are instructions, and a note says where opsis looked" {
	import_copy
	strip -g copy
	run -0 opsis annotate
	holds "$output" "no source lines for copy: it has no debug information"
	holds "$output" /usr/lib/debug
	holds "$output" instruction
}

@test "debug sections may be compressed with zlib or zstd, and a damaged one costs the lines" {
	import_copy
	for method in zstd zlib; do
		objcopy --compress-debug-sections=$method "$LOOPS/two_loops" copy
		holds "$(opsis annotate -s)" "hottest line: two_loops.c:"
	done
	offset=$(readelf -SW copy | sed -nE 's/.*\.debug_info +PROGBITS +\w+ (\w+).*/\1/p')
	printf 'damage' | dd of=copy bs=1 seek=$((0x$offset + 40)) conv=notrunc status=none
	run -0 opsis annotate
	holds "$output" "cannot be unpacked"
	holds "$output" instruction
}

@test "colour is for terminals, unless NO_COLOR is set" {
	on_terminal() { TERM=xterm script -qec "opsis annotate --session-dir $LOOPS/opsis_data" /dev/null </dev/null; }
	holds "$(NO_COLOR='' on_terminal)" $'\e[1;31m'
	lacks "$(NO_COLOR=1 on_terminal)" $'\e'
	lacks "$(loops)" $'\e'
	holds "$(loops --color always)" $'\e[1;31m'
	[ "$(COLUMNS=60 loops | wc -L)" -le 60 ]
}

@test "source text stays text" {
	mkdir moved
	sed 's/the hot loop/\x1b[2J\xff/' "$LOOPS/two_loops.c" >moved/two_loops.c
	holds "$(loops --source-map "$LOOPS=moved")" '/* \x1b[2J\xff */'
}

@test "the names of functions stay text" {
	need_slow
	record_hostile .
	opsis annotate -t 0 --whole >ours
	opannotate --session-dir opsis_data -s -a >theirs
	for name in "${HOSTILE_SHOWN[@]}"; do
		holds "$(cat ours)" "$name in hostile: "
		holds "$(cat theirs)" "<$name>: /* $name total: "
	done
	lacks "$(cat ours theirs)" $'\e'
}

@test "bad words get a clear message" {
	run -1 loops two_loo
	holds "$output" "no function named 'two_loo' has samples of its own; try 'two_loops'"
	run -1 loops thread::run
	holds "$output" "no function named 'thread::run'"
	holds "$(loops cpu:0-9999 lesser)" "lesser in two_loops"
	run -2 loops --context many
	run -2 loops --color blue
	run -2 loops --whole -C 1
	run -2 loops ''
}
