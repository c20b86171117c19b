# What it costs to count a command that does nothing.
# shellcheck disable=SC2154 # bench.sh sets the variables.

prepare_count() {
	# shellcheck disable=SC2016 # The loop is for the inner shell.
	hundred_times=(sh -c 'for i in $(seq 100); do "$@" || exit; done' sh)
}

run_count() {
	local ours
	timed "${hundred_times[@]}" ./opsis count true
	ours="$end - $start"
	timed "${hundred_times[@]}" perf stat true
	ratio "count 100 commands (s)" "$ours" "$end - $start" 2
}
