# Views, filters and formats.

load common

record_threads() {
	need_sampling
	compile threads.c threads
	opsis record -e cpu-clock:u ./threads
}

record_inlined() {
	need_sampling
	COMPILER=${COMPILER:-g++} compile inlined.cc inlined -g "$@"
	opsis record -e cpu-clock:u ./inlined
}

line_of() { grep -n "// $1" "$WORKLOADS/inlined.cc" | cut -d: -f1; }

OUTER='void geometry::outer<double>(geometry::Grid<double>&, char const*)'

@test "every report opens with the quality line, on stderr for machine formats" {
	local quality='^[0-9]+ samples, 0 lost, [0-9.]+% named, [0-9.]+% whole stacks \(0.0% inferred\), [0-9.]+ s CPU in [0-9.]+ s wall'
	local words
	record_threads
	for words in "" --images --callgraph "--by thread" --debug-info; do
		# shellcheck disable=SC2086 # Several words.
		[[ $(opsis report $words) =~ $quality ]]
	done
	for words in "report --format csv" "report --format json" "export --format folded"; do
		# shellcheck disable=SC2086
		[[ $(opsis $words 2>&1 >out) =~ $quality ]]
		lacks "$(cat out)" ' s wall'
	done
}

@test "text, CSV, JSON and folded stacks hold the same samples" {
	local samples
	record_threads
	samples=$(json .quality.samples)
	[ "$(json '[.rows[].samples] | add')" = "$samples" ]
	[ "$(json '[.rows[].samples] | add' --images)" = "$samples" ]
	[ "$(json '[.rows[].samples] | add' --callgraph)" = "$samples" ]
	[ "$(json '[.callers[] | select(.depth == 0).samples] | add' --callers -t 0)" = "$samples" ]
	[ "$(folded | awk '{ sum += $NF } END { print sum }')" = "$samples" ]
	[ "$(opsis report -t 0 | awk '$1 ~ /%$/ { sum += $2 } END { print sum }')" = "$samples" ]
	opsis report --format csv | python3 -c "
import csv, sys
rows = list(csv.DictReader(sys.stdin))
assert list(rows[0])[:5] == ['samples', 'weight', 'percent', 'image', 'symbol']
assert sum(int(row['samples']) for row in rows) == $samples
assert abs(sum(float(row['percent']) for row in rows) - 100) < 0.01
assert (rows[0]['image'], rows[0]['symbol']) == ('$PWD/threads', 'heavy_work')"
}

@test "--by and filters tell threads and processes apart" {
	local tid pid
	record_threads
	between 45 "$(json '[.rows[] | select(.thread == "heavy").percent] | add' --by thread)" 55
	between 12 "$(json '[.rows[] | select(.process == "child").percent] | add' --by process)" 21
	tid=$(json '.rows[] | select(.symbol == "light_work").tid' --by thread | head -n 1)
	pid=$(json '.rows[] | select(.symbol == "child_work").pid' --by process)
	between 97 "$(percent_of light_work --thread "$tid")" 100
	between 97 "$(percent_of light_work "tid:$tid")" 100
	between 97 "$(percent_of heavy_work --thread 'hea*')" 100
	between 97 "$(percent_of child_work --process "$pid")" 100
	between 35 "$(percent_of light_work --thread heavy,light)" 45
	[[ $(opsis report --thread light) =~ ^[0-9]+\ of\ [0-9]+\ samples ]]
	holds "$(opsis report --by thread)" "thread $tid light, process"
	holds "$(opsis report --process nothing)" 'the filters match no sample;'
	holds "$(COLUMNS=200 opsis report --callers light_work)" 'a program or library, not a function'
}

@test "--by and filters for CPU, time and image" {
	local cpu
	need_sampling
	compile split.c split
	cpu=$(taskset -pc $$ | grep -o '[0-9]*$')
	opsis record -e cpu-clock:u taskset -c "$cpu" ./split 1000
	[ "$(json '[.rows[] | select(.symbol == "sixty").cpu] | unique[]' --by cpu)" = "$cpu" ]
	[ "$(samples_of sixty --cpu "$((cpu + 1))-4000")" = 0 ]
	[ "$(samples_of sixty --cpu "$cpu")" = "$(samples_of sixty)" ]

	# The first 300 ms of its CPU time, so at least as much of the clock's, are in sixty().
	between 90 "$(percent_of sixty --time -250ms)" 100
	[ $(($(json .quality.samples --time -0.4) + $(json .quality.samples --time 0.4-))) = "$(json .quality.samples)" ]
	[ "$(json '[.rows[] | select(.time_ns == 400000000).samples] | add' --by time=400ms)" = "$(json .quality.samples --time 0.4-0.8)" ]

	[ "$(json '[.rows[].image] | unique[]' --image split)" = "$PWD/split" ]
	[ "$(samples_of sixty 'lib-image:libc*')" = 0 ]
	[ "$(samples_of sixty image-exclude:split)" = 0 ]
	[ "$(samples_of sixty ./split)" = "$(samples_of sixty)" ]
}

@test "each event has its own shares, and a fixed period is kept to" {
	need_sampling
	opsis record -e cpu-clock -e page-faults:10 -- python3 -c '
import mmap
for _ in range(20):
    pages = mmap.mmap(-1, 1000 * mmap.PAGESIZE)
    pages.madvise(mmap.MADV_NOHUGEPAGE)
    for page in range(1000):
        pages[page * mmap.PAGESIZE] = 1
        sum(range(1000))'
	between 1990 "$(json '.quality | .samples + .lost' --event page-faults)" 2400
	[ "$(json '[.rows[].weight] | add' --event page-faults)" = "$(json '.quality.samples * 10' --event page-faults)" ]
	between 199.9 "$(json '[.rows[].percent] | add')" 200.1
	[ "$(opsis report | grep -c '^Shares of')" = 2 ]
	holds "$(opsis export --format folded 2>&1 >/dev/null)" 'so it has cpu-clock'
}

@test "--callgraph has self and total time, and counts recursion once" {
	need_sampling
	compile two_callers.c two_callers
	opsis record -e cpu-clock:u ./two_callers 1 3000000 50
	between 90 "$(json '.rows[] | select(.symbol == "recurse").total_percent' --callgraph)" 100
	between 0 "$(percent_of recurse --callgraph)" 10
	[ "$(json '[.callers[] | .symbol][0:4] | join(" ")' --callgraph)" = 'leaf_b recurse caller_b main' ]
	[[ $(opsis report --callees) =~ caller_b.\ +[0-9.]+%\ +[0-9.]+%\ +recurse.\ +[0-9.]+%\ +[0-9.]+%\ +leaf_b ]]
	holds "$(opsis report --callgraph --format csv | head -n 1)" total_samples,total_weight,total_percent
}

check_lines() {
	record_inlined "$@"
	between 97 "$(percent_of "$OUTER" --debug-info)" 100
	[ "$(json '.rows[0] | "\(.file):\(.line)"' --debug-info)" = "$WORKLOADS/inlined.cc:$(line_of 'the call')" ]
	between 20 "$(json ".rows[] | select(.line == $(line_of 'the warm line')).percent" --by line)" 30
	[ "$(json '.rows[0].line' --debug-info --inline)" = "$(line_of 'the hot line')" ]
	between 70 "$(stacks_matching ';main;geometry::outer<double>;[^;]*middle;[^;]*innermost$' --inline)" 80
}

@test "--debug-info and --inline: g++" { check_lines; }

@test "--debug-info and --inline: clang++" { COMPILER=clang++ check_lines; }

@test "--debug-info and --inline: split DWARF" { check_lines -gsplit-dwarf; }

@test "--debug-info and --inline: compressed DWARF 4" { check_lines -gdwarf-4 -gz; }

@test "text has short names and fits the terminal; CSV has full ones" {
	local width words
	record_inlined
	holds "$(opsis report)" ' geometry::outer<>'
	holds "$(opsis report --full-names)" "$OUTER"
	holds "$(opsis report --format csv)" ",\"$OUTER\","
	for width in 60 80; do
		for words in "" "--callgraph --inline -t 0" "--debug-info --inline" "--by thread,cpu"; do
			# shellcheck disable=SC2086 # Several words.
			between 30 "$(COLUMNS=$width opsis report $words | wc -L)" $width
		done
	done
}

@test "--threshold and --sort" {
	record_threads
	[ "$(json '[.rows[].symbol] | join(" ")' -t 25)" = 'heavy_work light_work' ]
	[ "$(json '[.rows[].symbol] | join(" ")' -t 5% --sort symbol)" = 'child_work heavy_work light_work' ]
	[ "$(json '[.rows[].symbol] | join(" ")' -t 5 --reverse)" = 'child_work light_work heavy_work' ]
	[[ $(opsis report -t 25) =~ [12][0-9]\.[0-9]+%\ +in\ [0-9]+\ more ]]
}

@test "a hostile name stays text in every format" {
	need_sampling
	compile split.c split
	objcopy --redefine-sym "sixty=$(printf -- '-a;b,"c"\n\033[2J\377 12')" split 'odd;name'
	opsis record './odd;name' 200
	[ "$(json '.rows[0].symbol')" = '-a;b,"c"\x0a\x1b[2J\xff 12' ]
	holds "$(opsis report)" '-a;b,"c"\x0a\x1b[2J\xff 12'
	holds "$(opsis report --format csv)" "\"'-a;b,\"\"c\"\"\\x0a"
	[[ $(folded | sort -t ' ' -k2,2nr | head -n 1) == 'odd\x3bname;_start;'*';main;-a\x3bb,"c"\x0a\x1b[2J\xff_12 '[0-9]* ]]
}

@test "an output that cannot be written is an error, and leaves no file" {
	record_threads
	run -1 opsis export --format folded -o /dev/full
	holds "$output" 'No space left'
	mkdir out
	run -1 bash -c 'trap "" XFSZ; ulimit -f 0; opsis report -o out/report'
	[ -z "$(ls out)" ]
	opsis report -o out/report
	diff out/report <(opsis report)
}

@test "overloads are told apart in text, and are one frame in folded stacks" {
	need_sampling
	COMPILER=g++ compile overloads.cc overloads
	opsis record -e cpu-clock:u ./overloads
	holds "$(opsis report)" ' work(int)'
	holds "$(opsis report)" ' work(double)'
	[ "$(folded | grep -c ';main;work ')" = 1 ]
}
