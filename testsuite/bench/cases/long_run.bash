# 256 busy CPUs by replay, for 4 s (a million samples, 20,000 processes) and for ten times as long.
# shellcheck disable=SC2154 # timed sets cpu and memory.

prepare_long_run() { cp "$build/testsuite/bench/replay_load" .; }

run_long_run() {
	local usual_cpu usual_memory
	timed ./replay_load 256 4
	usual_cpu=$cpu usual_memory=$memory
	timed ./replay_load 256 40
	at_most "memory at 10x (MB)" "$memory / 1e6" 100
	at_most "memory, 10x over 1x" "$memory / $usual_memory" 1.5
	at_most "CPU time, 10x over 1x" "$cpu / $usual_cpu" 13
}
