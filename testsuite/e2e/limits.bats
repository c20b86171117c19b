# Damaged and oversized input, under a cap on memory and CPU time. doc/limits.md has the limits.

load common

# ASan needs all of the address space.
capped() (
	[ -n "${OPSIS_SANITIZED:-}" ] || ulimit -v $((800 << 10))
	ulimit -t "${CPU_SECONDS:-10}"
	exec "$@"
)

oversized() { python3 "$WORKLOADS/oversized.py" "$@"; }

# refuses WORDS ARGUMENT...
refuses() {
	run -1 capped opsis "${@:2}"
	holds "$output" "$1"
}

# The loader runs that many damaged copies of a library, and then a sound one.
record_damaged() {
	need_sampling
	compile loader.c loader
	compile plugin.c plugin.so -shared -fPIC -DUNIT=1 "${@:2}"
	compile plugin.c sound.so -shared -fPIC -DUNIT=10 -DPREFIX=sound
	python3 "$WORKLOADS/damage_library.py" plugin.so "$1"
	# libelf and libdw lose a few bytes on some of them.
	export ASAN_OPTIONS=detect_leaks=0
	capped opsis record -F 2000 -- ./loader ./damaged-*.so ./sound.so >ran 2>said
	[ "$(grep -vc ^opsis: said)" = 0 ]
	[ "$(wc -l <ran)" = $(($1 + 1)) ]
	between 10 "$(samples_of sound_hidden)" 1000
	between $(($1 / 2)) "$(json '[.rows[].image | select(test("damaged"))] | unique | length')" "$1"
	capped opsis report --debug-info --inline >/dev/null
	capped opsis archive -o archive.zip
}

@test "damaged libraries cost only their own names and stacks" {
	record_damaged 40 -g
}

@test "so do thousands, with each form of unwind and debug information" {
	need_slow
	CPU_SECONDS=120
	record_damaged 1000 -g
	record_damaged 1000 -g -gz -fno-asynchronous-unwind-tables
	record_damaged 1000 -fuse-ld=gold
}

@test "an unwind entry with a huge register number costs the recorder no memory" {
	need_sampling
	compile loader.c loader
	compile plugin.c plugin.s -S -fPIC -DUNIT=10
	sed -i 's/\.cfi_startproc/&; .cfi_undefined 0x3fffff0/' plugin.s
	gcc -shared plugin.s -o plugin.so
	peak=$(python3 -c 'import os, resource, sys
os.spawnvp(os.P_WAIT, "opsis", sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)' opsis record ./loader ./plugin.so | tail -n 1)
	between 1 "$peak" 400
	between 5 "$(samples_of plugin_hidden)" 1000
}

@test "a small session that unpacks to too much is refused" {
	oversized wide_rows 10000000 rows
	refuses 'tasks is ' report --session-dir rows
	oversized events_and_runs 40000 runs
	refuses '40000 events in 40000 runs are too many' report --session-dir runs
	oversized zip_member $((5 << 30)) archive
	refuses '4 GiB or more' report --session-dir archive
}

@test "depth needs no recursion" {
	local format
	oversized deep_stack 300000 deep
	capped opsis report --callgraph --session-dir deep
	for format in svg html pprof firefox speedscope trace callgrind; do
		capped opsis export --format $format --session-dir deep -o out
	done
	[ "$(folded --session-dir deep | tr -cd ';' | wc -c)" = 300000 ]
	oversized line_of_parents 100000 parents
	holds "$(capped opsis report --by process --session-dir parents)" '1 sample'
}

@test "foreign files that claim too much are refused" {
	oversized perf_events 5000 perf.data
	refuses 'over 4096 events' import perf.data
	oversized perf_shared_ids 4000 perf.data
	refuses 'perf.data is ' import perf.data
	oversized perf_kernels 5000 perf.data
	refuses 'holds no samples' import perf.data
	oversized elf_headers 200000 headers
	refuses 'headers' images headers
	mkdir -p 'samples/current/{root}/a/{dep}/{root}/a'
	truncate -s 2G 'samples/current/{root}/a/{dep}/{root}/a/E.1.0.all.all.all'
	refuses 'over 1 GiB' report --session-dir .
}
