#!/usr/bin/env bats
# The agents do their host no harm, whatever it does, and lose none of its calls.

load common
load jit

INCLUDES=(-I"$SOURCES"{,/libitt,/libjit/client,/pt/marks})
THREADS=16

setup_file() {
	local agents=$OPSIS_BUILD/agents
	local calls=("$BATS_FILE_TMPDIR/calls.o" "$agents"/{libopsis-{jit,itt,pt}.a,libopagent.so.1})

	cd "$BATS_FILE_TMPDIR" || return
	compile agent_calls.c calls.o -O0 -c -fPIC "${INCLUDES[@]}"
	compile agent_host.c host -O0 "${calls[@]}" -Wl,--wrap=dlopen,-rpath,"\$ORIGIN/bin/agents"
	gcc -shared -o plugin.so "${calls[@]}"
}

record_host() {
	need_sampling
	[ -e host ] || cp "$BATS_FILE_TMPDIR"/{host,plugin.so} .
	opsis record -q --no-callgraph --jit-calls --markers "$@"
	opsis report --regions --format json >regions.json 2>notes
	run ! grep 'of regions were lost\|no room' notes
}

# has_rounds LEAST [MOST]: every kind of region that a round makes has that many whole instances.
has_rounds() {
	local kind
	for kind in '.name == "round"' '.name == "abort"' '.name == "called"' '.name == "marked"' '.kind == "event"'; do
		echo "$kind"
		between "$1" "$(jq "[.rows[] | select($kind).count] | add" regions.json)" "${2:-$1}"
	done
}

@test "a program may close every descriptor, and use the numbers again" {
	need_slow
	record_host ./host descriptors 300
	has_rounds $((1 + 300 + THREADS * 300))
}

@test "a child that is forked among other threads' calls can call too" {
	need_slow
	record_host ./host fork 300
	has_rounds 300 1e9
}

@test "so can one that is forked while an agent is being loaded" {
	record_host ./host loading 2
	has_rounds 2 1e9
}

@test "a program may exit while its threads call, and call from its last destructor" {
	need_slow
	record_host ./host exit 30
	has_rounds $((30 * 20)) 1e9
}

@test "threads and forks may outlive a plugin that had the clients" {
	need_slow
	record_host ./host unload 3
	has_rounds $((3 * 3))
}

with_tsan() { gcc -O1 -g -D_GNU_SOURCE -fsanitize=thread -fPIC -pthread "${INCLUDES[@]}" "$@"; }

# tsan_agent NAME MAP SOURCE...
tsan_agent() {
	with_tsan -shared -o "bin/agents/$1" "-Wl,-z,nodelete,-soname,$1,--version-script=$SOURCES/$2" "${@:3}" \
		file.o folder.o listing.o writer.o trace.o
}

need_tsan() {
	need_slow
	echo 'int main(void) { return 0; }' >empty.c
	{ with_tsan empty.c -o empty && setarch -R ./empty; } || skip "needs gcc's ThreadSanitizer"
	with_tsan -c "$SOURCES"/libop/journal/*.c
}

@test "ThreadSanitizer finds no race in the JVMTI agent" {
	need_program javac
	need_tsan
	INCLUDES+=(-I"$(jdk_home)"/include{,/linux})
	tsan_agent libopsis-jvmti.so libjit/agent/jvmti.map "$SOURCES"/libjit/agent/{jvmti,java_listing}.c
	with_tsan -o jvm "$WORKLOADS/least_jvm.c" bin/agents/libopsis-jvmti.so -Wl,-rpath,"$PWD/bin/agents"
	OPSIS_JOURNAL_DIR=$PWD/journals setarch -R ./jvm 300
	# Eight threads and three replays.
	[ "$(grep -ao stub journals/* | wc -l)" = $((11 * 300)) ]
}

@test "ThreadSanitizer finds no race among many threads" {
	need_tsan
	tsan_agent libopsis-ijit.so libjit/agent/ijit.map "$SOURCES/libjit/agent/ijit.c"
	tsan_agent libopagent.so.1 libjit/agent/opagent.map "$SOURCES/libjit/agent/opagent.c"
	tsan_agent libopsis-collector.so libitt/collector.map "$SOURCES"/libitt/{collector,counters,handles,modules,regions,verify}.c
	with_tsan -o host "$WORKLOADS"/agent_{host,calls}.c "$SOURCES"/{libitt/client.c,libjit/client/jitprofiling.c} \
		"$SOURCES"/pt/marks/*.[cS] file.o folder.o trace.o bin/agents/libopagent.so.1 \
		-Wl,--wrap=dlopen,-rpath,"$PWD/bin/agents"
	export TSAN_OPTIONS='atexit_sleep_ms=0 report_thread_leaks=0'
	record_host setarch -R ./host threads 300
	has_rounds $((THREADS * 300))
	# It takes an mmap() for a write, but the kernel puts the blank pages in place atomically.
	echo 'race:op_trace_close' >intended
	TSAN_OPTIONS+=" suppressions=$PWD/intended"
	record_host setarch -R ./host exit 5
}
