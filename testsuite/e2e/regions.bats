#!/usr/bin/env bats
# Regions from ITT and iJIT, and pausing.

load common
load jit

build() { compile regions.c regions -I"$SOURCES/libitt" "${@:-bin/agents/libopsis-itt.a}"; }

scene() {
	need_unprivileged_sampling
	[ -e regions ] || build
	unprivileged opsis record -q ./regions "$@"
}

# region NAME FILTER [REPORT OPTION]...
region() { json ".rows[] | select(.name == \"$1\") | $2" --regions "${@:3}"; }

# lasts NAME COUNT MILLISECONDS FUNCTION. A busy machine lengthens a region, but adds no samples.
lasts() {
	[ "$(region "$1" '[.count, .unended, .unbegun] | join(" ")')" = "$2 0 0" ]
	between "$3" "$(region "$1" '.median_ns / 1e6')" $(($3 * 20))
	between $(($2 * $3 * 85 / 100)) "$(region "$1" .samples)" $(($2 * $3 * 120 / 100))
	[ "$(region "$1" .samples)" = "$(json .quality.samples --region "$1")" ]
	between 90 "$(stacks_matching ";$4(;|$)" --region "$1")" 100
	[ "$(samples_of outside --region "$1")" = 0 ]
}

has_nested_tasks() {
	lasts long 10 30 thirty
	lasts short 10 10 ten
	lasts round 10 40 '(thirty|ten)'
	[ "$(samples_of ten --region long)" = 0 ]
	[ "$(samples_of thirty --region long)" = "$(samples_of thirty)" ]
}

has_other_kinds() {
	lasts job 10 30 thirty
	lasts picture 10 10 ten
	lasts 'click, twice' 10 10 ten
	lasts submitted 10 10 ten
	[ "$(json '[.rows[] | "\(.kind):\(.count)"] | sort | join(" ")' --regions)" = \
		"counter:10 event:10 frame:10 frame:10 marker:10 task:10" ]
	holds "$(opsis report --by thread)" "the finisher of jobs"
}

@test "nested tasks have exact counts and the right samples" {
	scene tasks
	has_nested_tasks
	[ "$(region long '.mean_ns == (.total_ns / 10 | floor) and .median_ns <= .p99_ns and .p99_ns == .max_ns')" = true ]
	holds "$(opsis report --regions --format csv)" kind,name,count,total_ns,samples,
	[[ $(opsis report --regions) =~ \ 10\ +[0-9.]+\ (ms|s\ ).*task\ +long ]]
	[ "$(json .quality.samples --region 'long,sh*')" = $(($(region long .samples) + $(region short .samples))) ]
	run -1 opsis report --region absent
	holds "$output" "no region called 'absent'"
	[ -z "$(strays)" ]
}

@test "tasks of a 32-bit program" {
	need_slow
	[ -e bin/agents/32/libopsis-itt.a ] || skip "needs a multilib compiler"
	build -m32 bin/agents/32/libopsis-itt.a
	scene tasks
	has_nested_tasks
}

@test "overlapped tasks, frames, events, markers, counters and thread names" {
	scene other_kinds
	has_other_kinds
}

@test "Intel's own stub gives the same regions" {
	need_conda lib/libittnotify.a
	compile regions.c regions -I"$CONDA/include" "$CONDA/lib/libittnotify.a"
	scene tasks
	has_nested_tasks
	scene other_kinds
	has_other_kinds
}

@test "threads in another PID namespace keep their regions" {
	need_slow
	need_root
	unshare --pid --fork true || skip "needs PID namespaces"
	build
	opsis record -q unshare --pid --fork ./regions other_kinds
	has_other_kinds
}

@test "--slower-than narrows to the slow instances, and appended runs add up" {
	scene one_slow
	[ "$(region step .count --slower-than 299ms)" = 1 ]
	[ "$(samples_of outside --slower-than 299ms)" = 0 ]
	[ "$(samples_of thirty --region step --slower-than 299ms)" = "$(samples_of thirty)" ]
	unprivileged opsis record -q --append ./regions one_slow
	[ "$(region step .count)" = 42 ]
	run -2 opsis report --slower-than soon
}

@test "what has no partner is counted, and has no duration" {
	scene unpaired
	[ "$(json '[.rows[] | "\(.name):\(.count),\(.unended),\(.unbegun),\(.total_ns > 0)"] | sort | join(" ")' --regions)" = \
		"[unnamed]:0,0,2,false child:1,0,0,true dies:0,1,0,false execs:0,1,0,false exits:0,1,0,false forks:1,0,0,true" ]
	holds "$(opsis report --regions)" "dies  (1 never ended)"
	scene abandoned_frame
	[ "$(region test '"\(.count) \(.unended)"') $(samples_of thirty --region test)" = "1 1 0" ]
}

@test "a domain can be switched off, and a frame lasts from its first begin to an end with no id" {
	scene switches
	[ "$(json '[.rows[] | "\(.name):\(.count)"] | sort | join(" ")' --regions)" = "on:1 test:1" ]
	between 4e6 "$(region test .total_ns)" 1e12
}

@test "a burst of two million tasks is all counted" {
	scene burst 2000000
	[ "$(region tiny '[.count, .unended, .unbegun] | join(" ")')" = "2000000 0 0" ]
	[ "$(region tiny '0 < .median_ns and .median_ns <= .p99_ns and .p99_ns <= .max_ns')" = true ]
	median=$(region tiny .median_ns)
	between 0 "$(region tiny .count --slower-than "${median}ns")" 1000000
	between 1000000 "$(region tiny .count --slower-than "$((median - 1))ns")" 2000000
}

@test "the journal stays small in a long run" {
	OPSIS_JOURNAL_DIR=$PWD/journals scene long_run 3000
	[ "$(region tiny .count) $(region brief .count)" = "900000 300" ]
	between 1 "$(cat size)" 30e6
}

@test "records that find no room are counted, and make no false duration" {
	need_sampling
	build
	# shellcheck disable=SC2016 # For the inner shell.
	opsis record -q bash -c 'ulimit -f 3500; kill -STOP $PPID; ./regions burst 100000; kill -CONT $PPID'
	between 1 "$(region tiny .count)" 99999
	lost=$(json '.quality.notes[] | select(test("records of regions")) | split(" ")[0]')
	[ "$(region tiny "2 * .count + .unended + $lost")" = 200000 ]
}

@test "a running process that has the collector gives regions to record -p" {
	need_sampling
	build
	INTEL_LIBITTNOTIFY64=$PWD/bin/agents/libopsis-collector.so OPSIS_JOURNAL_DIR=$PWD in_background ./regions forever
	wait_until compgen -G 'journal-*'
	for _ in first second; do
		opsis record -q -p $! --duration 0.7
		between 3 "$(region long .count)" 24
		between 30 "$(region long '.median_ns / 1e6')" 600
	done
}

@test "iJIT calls are regions with --jit-calls, and only then" {
	need_sampling
	compile jit_calls.c calls -I"$SOURCES/libjit/client" bin/agents/libopsis-jit.a
	opsis record -q --jit-calls ./calls
	lasts outer 10 30 main
	lasts inner 10 10 main
	[ "$(region throws '"\(.kind) \(.count) \(.unended)"')" = "call 0 10" ]
	opsis record -q ./calls
	holds "$(opsis report --regions)" "there are no regions"
}

@test "the program's pause and resume decide which samples count" {
	need_unprivileged_sampling
	build
	unprivileged opsis record -q --start-paused ./regions pauses
	between 270 "$(samples_of thirty)" 330
	[ "$(samples_of outside) $(samples_of ten)" = "0 0" ]
	holds "$(opsis report)" "as the recording was paused"
	lacks "$(opsis report)" "not sampled"
	unprivileged opsis record -q --start-paused ./regions resumes_child
	between 270 "$(samples_of thirty)" 330
}

@test "a shell pauses and resumes" {
	need_sampling
	build
	opsis record -q --start-paused sh -c './regions one_slow; opsis resume; ./regions tasks 3; opsis pause; ./regions one_slow'
	between 80 "$(samples_of thirty)" 100
	between 10 "$(samples_of outside)" 20
	run -1 opsis pause
	holds "$output" "nothing is being recorded"
	[ "$(ls -A opsis_data)" = current ]
}

@test "libomp's parallel regions are frames, with the samples of all threads" {
	need_sampling
	COMPILER=clang compile parallel.c parallel -g -fopenmp || skip "needs libomp-dev"
	KMP_BLOCKTIME=0 opsis record -q ./parallel
	[ "$(json '[.rows[] | select(.kind == "frame" and (.name | test("main.omp.parallel"))).count] | add' --regions)" = 10 ]
	between 270 "$(json .quality.samples --region 'main*')" 400
}

@test "oneDNN's primitives are tasks, with its kernels inside" {
	need_sampling
	need_x86
	compile primitive.c primitive -ldnnl || skip "needs libdnnl-dev"
	OMP_NUM_THREADS=1 opsis record -q ./primitive
	[ "$(region eltwise '"\(.kind) \(.count)"')" = "task 25" ]
	[ "$(json '[.rows[] | select(.image | startswith("[jit:")).samples] | add' --region eltwise)" = \
		"$(json '[.rows[] | select(.image | startswith("[jit:")).samples] | add // -1')" ]
}

@test "named marks pair across copies of the routines, in a plugin that is loaded again and again" {
	need_sampling
	compile reloads.c plugin.so -DPLUGIN -shared -fPIC -I"$SOURCES"/{libitt,pt/marks} bin/agents/libopsis-pt.a -Wl,-Bsymbolic
	compile reloads.c host -I"$SOURCES"/{libitt,pt/marks} bin/agents/libopsis-{itt,pt}.a
	./host
	OPSIS_JOURNAL_DIR=$PWD/journals opsis record -q --markers ./host
	[ "$(region across '[.count, .unended, .unbegun] | join(" ")')" = "3000 0 0" ]
	run -1 compgen -G 'journals/*'
}
