#!/usr/bin/env bash
# Runs opsis beside perf and prints the ratios. doc/performance.md gives the method.
# Usage: bench.sh BUILD_TREE [WORKLOAD]...   (ROUNDS=N sets how often each is run)
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
sources=$here/../..
build=$(cd "$1" && pwd)
rounds=${ROUNDS:-5}
export PATH=/usr/bin:/bin LC_ALL=C
command -v perf >/dev/null || { echo "bench: perf is missing; install linux-perf" >&2 && exit 1; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$build"/{op*,ocount,agents,testsuite/bench/{stopwatch,make_session}} "$scratch"
cp "$here"/../workloads/{big.cc,script.py,mixed.js,App.java} "$scratch"
shift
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

# perf's way with generated code. `for_perf` is the command that writes a jitdump.
run_perf_on_dump() {
	local command=("${for_perf[@]}") perf=(perf record --no-bpf-event -F 1000 -k mono -g)

	[ -n "${AS_ROOT:-}" ] || perf+=(--user-callchains)
	record "${perf[@]}" --
	timed perf inject --jit -i perf.data -o injected.data
	closing="$closing + $end - $start" recorder_cpu="$recorder_cpu + $cpu"
	to_table perf perf report --stdio --no-children -g none -i injected.data
	to_stacks perf perf script --no-inline -i injected.data
	mkdir stored
	mv injected.data jitted-*.so stored
	note perf stored "$(megabytes_in stored)"
	rm -rf stored perf.data jit-*.dump isolate-*.log .debug
}

# Debian's perf has no JVMTI agent, so it gets ours with another writer.
build_dump_agent() {
	# shellcheck disable=SC2086 # Several words.
	cc -O2 -D_GNU_SOURCE -shared -fPIC -I"$sources" ${JDK_CFLAGS:?needs a JDK} -o dump-agent.so \
		"$here/jitdump_writer.c" "$sources"/libjit/agent/{jvmti,java_listing}.c \
		"$sources/libop/journal/listing.c"
}

# What 200,000 announcements cost the runtime, and the recorder beyond what 100 cost it.
run_methods() {
	local count
	for count in 100 200000; do
		command=(sh -c "exec ./toy ijit many $count 256 >load")
		record ./opsis record --
		note "$count" cpu "$recorder_cpu"
		command=(sh -c "./toy ijit many $count 256 >/dev/null; sleep 1.1; grep VmHWM /proc/\$(pgrep -xn opsis -s 0)/status >peak")
		record ./opsis record --
		note "$count" memory "$(awk '{ print $2 }' peak) / 1e3"
	done
	note opsis load "$(cat load)"
}

# A gigabyte or so of this machine's libraries, in one file; and 50 images in another.
make_containers() {
	find /usr/lib /usr/bin -type f -size +100k -readable -printf '%s %p\n' |
		awk '(sum += $1) < 1e9 { sub(/^[0-9]+ /, ""); print }' | xargs -d '\n' cat >container
	local size address row
	size=$(stat -c %s opsis) address=0x$(nm opsis | sed -n 's/ T main$//p')
	for ((row = 0; row < 50; row++)); do cat opsis; done >fifty
	for ((row = 0; row < 1000; row++)); do echo "fifty,$((row % 50 * size)),$((address + row / 50)),1"; done >rows.csv
	timed ./opsis import rows.csv
	timed ./opsis images container
}

run_images() {
	timed ./opsis images container
	note opsis speed "$(stat -c %s container) / 1e9 / ($end - $start)"
	note opsis memory "$memory / 1e6"
	timed strace -e trace=openat -o trace ./opsis report --debug-info
	note opsis opens "$(grep -c '[/"]fifty"' trace) / 50"
}

# What a task and a mark cost the program, and the report on ten million tasks.
run_regions() {
	timed ./opsis record sh -c './regions burst 10000000 >cost'
	note opsis task "$(cat cost)"
	timed ./opsis report --regions
	note opsis report "$end - $start"
	note opsis lost "10000000 - $(./opsis report --regions --format json 2>/dev/null | jq '.rows[0].count')"
	timed ./opsis record --markers sh -c './marks 10000000 >cost'
	note opsis mark "$(cat cost)"
	note bare mark "$(./marks 100000000)"
}

# A file in cases/ defines prepare_NAME, and run_NAME, which notes its figures with these two.
# ratio TITLE OURS THEIRS LEAST_RATIO; at_most TITLE VALUE LIMIT. Each number may be a formula.
ratio() {
	note opsis "ratio:$4:${1// /_}" "$2"
	note perf "ratio:$4:${1// /_}" "$3"
}
at_most() { note opsis "limit:$3:${1// /_}" "$2"; }
cases=()
for file in "$here"/cases/*.bash; do
	# shellcheck disable=SC1090 # Each is checked by itself.
	[ ! -f "$file" ] || { . "$file" && cases+=("$(basename "$file" .bash)"); }
done

all=(compile python processes node java methods images regions "${cases[@]}")
[ $# -gt 0 ] || set -- "${all[@]}"
for workload in "$@"; do
	for_perf=()
	# shellcheck disable=SC2016 # The loop is for the inner shell.
	case $workload in
	compile) command=(g++ -std=c++17 -O2 -c big.cc) ;;
	python) command=(python3 script.py) ;;
	processes) command=(sh -c 'for i in $(seq 1000); do ls -l /etc; done') ;;
	node)
		command=(node mixed.js 400)
		for_perf=(node --perf-prof --interpreted-frames-native-stack mixed.js 400)
		;;
	java)
		build_dump_agent
		mkdir -p java && (cd java && for n in $(seq 300); do sed "s/App/App$n/" ../App.java >"App$n.java"; done)
		chmod 777 java
		command=(java -m jdk.compiler/com.sun.tools.javac.Main java/*.java)
		for_perf=(java -XX:+PreserveFramePointer "-agentpath:$PWD/dump-agent.so" "${command[@]:1}")
		;;
	methods)
		cc -O2 -D_GNU_SOURCE -I"$sources/libjit/client" -o toy \
			"$here"/../workloads/toy_{jit,channels}.c agents/libopsis-jit.a
		;;
	images) make_containers ;;
	regions)
		cc -O2 -D_GNU_SOURCE -I"$sources/libitt" -o regions "$here/../workloads/regions.c" agents/libopsis-itt.a
		cc -O2 -D_GNU_SOURCE -I"$sources/pt/marks" -o marks "$here/marks.c" agents/libopsis-pt.a
		;;
	*)
		[ -f "$here/cases/$workload.bash" ] || { echo "bench: the workloads are ${all[*]}" >&2 && exit 2; }
		"prepare_$workload"
		;;
	esac
	for ((round = 1; round <= rounds; round++)); do
		echo "bench: $workload, round $round of $rounds" >&2
		if [[ $workload =~ ^(methods|images|regions)$ || -f $here/cases/$workload.bash ]]; then
			"run_$workload"
			continue
		fi
		timed "${command[@]}"
		note bare workload "$end - $start"
		run_opsis
		if [ ${#for_perf[@]} = 0 ]; then run_perf; else run_perf_on_dump; fi
	done
done
sort -s -g -k4 results | awk -v workloads="$*" -f "$here/table.awk"
