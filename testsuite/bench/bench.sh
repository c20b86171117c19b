#!/usr/bin/env bash
# Runs opsis beside perf and prints the ratios. doc/performance.md gives the method.
# Usage: bench.sh BUILD_TREE [CASE]...   (ROUNDS=N sets how often each is run)
# A file cases/NAME.bash defines prepare_NAME, and run_NAME, which notes the figures of one round.
# shellcheck disable=SC2034,SC2317 # The cases use the variables and functions.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
sources=$here/../..
build=$(cd "$1" && pwd)
rounds=${ROUNDS:-5}
export PATH=/usr/bin:/bin LC_ALL=C
command -v perf >/dev/null || { echo "bench: perf is missing; install linux-perf" >&2 && exit 1; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
shift
chmod 755 "$scratch"
export HOME=$scratch/case TMPDIR=$scratch/case

as_user=()
if [ "$(id -u)" = 0 ] && [ -z "${AS_ROOT:-}" ]; then
	as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi

enter_new_folder() {
	cd "$scratch"
	rm -rf case
	mkdir case
	cd case
	cp -r "$build"/{op*,ocount,agents,testsuite/bench/{stopwatch,make_session}} .
	cp "$here"/../workloads/{big.cc,script.py,mixed.js,App.java} .
	[ ${#as_user[@]} = 0 ] || chown -R nobody .
}

# Sets start, end, cpu and memory.
timed() {
	"${as_user[@]}" ./stopwatch outer "$@" >/dev/null 2>log || { cat log >&2 && exit 1; }
	read -r start end cpu memory <outer
}

# record RECORDER..., on the words in `command`. Sets the time from the workload's end to the
# recorder's, the recorder's own CPU time, and the workload's time.
command=()
record() {
	timed "$@" ./stopwatch inner "${command[@]}"
	read -r work_start work_end work_cpu _ <inner
	closing="$end - $work_end"
	recorder_cpu="($cpu - $work_cpu)"
	work_time="($work_end - $work_start)"
}

megabytes_in() { find "$1" -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum / 1e6 }'; }
quality() { ./opsis report --format json 2>/dev/null | jq ".quality | $1"; }

# note KIND TITLE GOAL OURS [THEIRS]. The last two may be formulas. table.awk explains the kinds.
note() {
	printf '%s\t' "$case" "$1" "$2" "$3" >>results
	awk "BEGIN { printf \"%.9g\\t%.9g\\n\", ($4), (${5:-0}) }" >>results
}
ratio() { note ratio "$1" "$4" "$2" "$3"; }
at_most() { note at_most "$1" "$3" "$2"; }
at_least() { note at_least "$1" "$3" "$2"; }
aim() { note aim "$1" "$3" "$2"; }
figure() { note figure "$1" "" "$2"; }
never() { note never "$1" 0 "$2"; }

# shellcheck source=testsuite/bench/beside_perf.bash
. "$here/beside_perf.bash"
all=()
for file in "$here"/cases/*.bash; do
	# shellcheck disable=SC1090 # Each is checked by itself.
	. "$file"
	all+=("$(basename "$file" .bash)")
done

[ $# -gt 0 ] || set -- "${all[@]}"
for case; do
	[ -f "$here/cases/$case.bash" ] || { echo "bench: the cases are ${all[*]}" >&2 && exit 2; }
done
status=0
for case; do
	enter_new_folder
	"prepare_$case"
	for ((round = 1; round <= rounds; round++)); do
		echo "bench: $case, round $round of $rounds" >&2
		"run_$case"
	done
	awk -f "$here/table.awk" results || status=1
done
exit $status
