#!/usr/bin/env bash
# Runs opsis beside perf and prints the ratios. doc/performance.md gives the method.
# Usage: bench.sh OPSIS STOPWATCH [WORKLOAD]...   (ROUNDS=N sets how often each is run)
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
rounds=${ROUNDS:-5}
export PATH=/usr/bin:/bin LC_ALL=C
command -v perf >/dev/null || { echo "bench: perf is missing; install linux-perf" >&2 && exit 1; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$1" "$scratch/opsis"
cp "$2" "$scratch/stopwatch"
cp "$here"/../workloads/{big.cc,script.py} "$scratch"
shift 2
cd "$scratch"
export HOME=$scratch TMPDIR=$scratch

as_user=()
if [ "$(id -u)" = 0 ] && [ -z "${AS_ROOT:-}" ]; then
	chown -R nobody "$scratch"
	as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi

# Sets start, end, cpu and memory.
timed() {
	"${as_user[@]}" ./stopwatch outer "$@" >/dev/null 2>log || { cat log >&2 && exit 1; }
	read -r start end cpu memory <outer
}

note() { echo "$workload $1 $2 $(awk "BEGIN { print $3 }")" >>results; }

# Sets the time from the workload's end to the recorder's, and the recorder's own CPU time.
record() {
	timed "$@" ./stopwatch inner "${command[@]}"
	read -r work_start work_end work_cpu _ <inner
	closing="$end - $work_end"
	recorder_cpu="$cpu - $work_cpu"
	work_time="$work_end - $work_start"
}

to_table() {
	local tool=$1
	shift
	timed "$@"
	note "$tool" table "$closing + $end - $start"
}

to_stacks() {
	local tool=$1
	shift
	timed "$@"
	note "$tool" stacks "$closing + $end - $start"
	note "$tool" cpu "$recorder_cpu + $cpu"
	note "$tool" memory "$memory / 1e6"
	note "$tool" workload "$work_time"
}

megabytes_in() { find "$1" -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum / 1e6 }'; }

run_opsis() {
	record ./opsis record --
	to_table opsis ./opsis report
	to_stacks opsis ./opsis export --format folded
	note opsis stored "$(megabytes_in opsis_data/current)"
	note opsis lost "$(./opsis report --format json 2>/dev/null | jq .quality.lost)"
}

run_perf() {
	local perf=(perf record --no-bpf-event -F 1000) stacks=(--call-graph "dwarf,65528")

	# Some kernels refuse perf its stacks without this, unless it is privileged.
	[ -n "${AS_ROOT:-}" ] || stacks+=(--user-callchains)
	record "${perf[@]}" --
	to_table perf perf report --stdio
	note floor workload "$work_time"
	rm perf.data
	record "${perf[@]}" "${stacks[@]}" --
	to_stacks perf perf script --no-inline
	rm perf.data
	record "${perf[@]}" "${stacks[@]}" -z --
	note perf stored "$(megabytes_in perf.data)"
	rm perf.data
}

[ $# -gt 0 ] || set -- compile python processes
for workload in "$@"; do
	# shellcheck disable=SC2016 # The loop is for the inner shell.
	case $workload in
	compile) command=(g++ -std=c++17 -O2 -c big.cc) ;;
	python) command=(python3 script.py) ;;
	processes) command=(sh -c 'for i in $(seq 1000); do ls -l /etc; done') ;;
	*) echo "bench: the workloads are compile, python and processes" >&2 && exit 2 ;;
	esac
	for ((round = 1; round <= rounds; round++)); do
		echo "bench: $workload, round $round of $rounds" >&2
		timed "${command[@]}"
		note bare workload "$end - $start"
		run_opsis
		run_perf
	done
done
sort -s -g -k4 results | awk -v workloads="$*" -f "$here/table.awk"
