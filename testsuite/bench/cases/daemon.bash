# The recorder's own cost: live, and by playing recorded rings as if they came from 64 CPUs.
# shellcheck disable=SC2034,SC2154 # bench.sh shares the variables.

# record_rings FILE COMMAND...
record_rings() { timed "${perf_record[@]}" --call-graph dwarf,64000 "${user_stacks[@]}" -o "$@"; }

prepare_daemon() {
	cp "$build/testsuite/bench/replay_rings" .
	record_rings compile.rings g++ -std=c++17 -O2 -c big.cc
	record_rings python.rings python3 script.py
}

# At 1 kHz, 64 cores leave 15.6 us for each sample.
replay_rings() {
	timed sh -c "./replay_rings $1.rings $2 >cost"
	at_most "$1, $2 replayed (us a sample)" "$(cat cost)" 15
	at_most "$1, $2 replayed (% truncated)" "$(quality '100 - 100 * .whole / .stacks')" 5
}

run_daemon() {
	local short_cpu short_samples

	# shellcheck disable=SC2016 # The loop is for the inner shell.
	timed sh -c 'for i in $(seq 20); do ./opsis record true; done'
	at_most "record true (ms)" "($end - $start) * 1000 / 20" 30

	# The difference leaves out starting, and loading the images.
	command=(python3 script.py)
	record ./opsis record --
	short_cpu=$recorder_cpu short_samples=$(quality .samples)
	command=(sh -c 'for i in 1 2 3 4 5; do python3 script.py; done')
	record ./opsis record --
	at_most "python, live (us a sample)" \
		"($recorder_cpu - $short_cpu) * 1e6 / ($(quality .samples) - $short_samples)" 15

	# shellcheck disable=SC2016 # The inner shell is the recorder's child.
	timed ./opsis record sh -c 'g++ -std=c++17 -O2 -c big.cc && grep -h VmHWM /proc/$PPID/status \
		/proc/$(pgrep -x opsis-symbols -P $PPID)/status >peak && grep perf_event /proc/$PPID/maps >rings'
	local ring_bytes=0 from to
	while IFS='- ' read -r from to _; do ring_bytes=$((ring_bytes + 0x$to - 0x$from)); done <rings
	at_most "compile, less the rings (MB)" \
		"($(awk '{ sum += $2 } END { print sum }' peak) * 1024 - $ring_bytes) / 1e6" 64

	replay_rings python 64
	replay_rings compile 1
	replay_rings compile 64
}
