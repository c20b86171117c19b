# Each export of a million samples, with deep stacks of which three in four are distinct.
# shellcheck disable=SC2154 # timed sets start, end and memory.

prepare_exports() { timed ./make_session million 1000000; }

run_exports() {
	local format
	for format in svg pprof firefox speedscope trace callgrind folded; do
		timed ./opsis export --session-dir million --format "$format"
		at_most "$format (s)" "$end - $start" 1
		at_most "$format (MB)" "$memory / 1e6" 200
	done
}
