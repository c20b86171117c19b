# One round of the words in `command`: alone, under opsis, and under perf in each of its ways.
# shellcheck disable=SC2154 # bench.sh sets the variables.

declare -A measured
perf_record=(perf record --no-bpf-event -F 1000)
# Some kernels refuse perf its stacks without this, unless it is privileged.
user_stacks=(--user-callchains)
[ -z "${AS_ROOT:-}" ] || user_stacks=()
dwarf_stacks=(--call-graph "dwarf,65528" "${user_stacks[@]}")

to_table() {
	timed "${@:2}"
	measured["$1 table"]="$closing + $end - $start"
}

to_stacks() {
	timed "${@:2}"
	measured["$1 stacks"]="$closing + $end - $start"
	measured["$1 cpu"]="$recorder_cpu + $cpu"
	measured["$1 memory"]="$memory / 1e6"
}

measure_opsis() {
	timed "${command[@]}"
	measured[alone]="($end - $start)"
	record ./opsis record --
	measured[opsis]=$work_time
	to_table opsis ./opsis report
	to_stacks opsis ./opsis export --format folded
	measured["opsis stored"]=$(megabytes_in opsis_data/current)
}

# record_with_perf WAY [OPTION]...
record_with_perf() {
	rm -f perf.data jit-*.dump isolate-*.log
	record "${perf_record[@]}" "${@:2}" --
	measured[$1]=$work_time
}

beside() { ratio "$1" "(${measured["opsis $2"]}) * $3" "(${measured["perf $2"]}) * $3" "$4"; }
points_over() { echo "100 * (${measured[opsis]} - ${measured[$1]}) / ${measured[alone]}"; }

note_comparison() {
	rm -rf perf.data stored .debug jit-*.dump isolate-*.log
	beside "end to symbol table (ms)" table 1000 5
	beside "end to all stacks (ms)" stacks 1000 5
	beside "the profiler's own CPU (ms)" cpu 1000 5
	beside "memory of writing out (MB)" memory 1 5
	beside "stored (KB)" stored 1000 50
	figure "the workload alone (s)" "${measured[alone]}"
	aim "slower than perf, DWARF (points)" "$(points_over dwarf)" 0
	aim "slower than perf, no stacks (points)" "$(points_over floor)" 3
	figure "whole stacks (%)" "$(quality '100 * .whole / .stacks')"
	never "samples lost" "$(quality .lost)"
}

compare_with_perf() {
	measure_opsis
	record_with_perf floor
	to_table perf perf report --stdio
	record_with_perf dwarf "${dwarf_stacks[@]}"
	to_stacks perf perf script --no-inline
	record_with_perf packed "${dwarf_stacks[@]}" -z
	measured["perf stored"]=$(megabytes_in perf.data)
	note_comparison
}

# perf's way with generated code. The arguments are the same command, made to write a jitdump.
compare_with_perf_on_dump() {
	measure_opsis
	record_with_perf floor
	local command=("$@")
	record_with_perf dwarf -k mono "${dwarf_stacks[@]}"
	record_with_perf pointers -k mono -g "${user_stacks[@]}"
	timed perf inject --jit -i perf.data -o injected.data
	closing="$closing + $end - $start" recorder_cpu="$recorder_cpu + $cpu"
	to_table perf perf report --stdio --no-children -g none -i injected.data
	to_stacks perf perf script --no-inline -i injected.data
	mkdir stored
	mv injected.data jitted-*.so stored
	measured["perf stored"]=$(megabytes_in stored)
	note_comparison
}
