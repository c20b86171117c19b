#!/usr/bin/env bats
# Marks of programs that carry Intel's routines, captured with hardware breakpoints.

load common

setup_file() {
	[ "$(uname -m)" = x86_64 ] || return 0
	cd "$BATS_FILE_TMPDIR" || return
	compile marking.c marking.o -c
	gcc marking.o "$WORKLOADS/foreign_mark.S" -o app
	gcc marking.o -o host
	gcc -shared "$WORKLOADS/foreign_mark.S" -o libmark.so
}

need_breakpoints() {
	[ ! -e /sys/bus/event_source/devices/intel_pt ] || skip "with Intel PT, opsis does not choose breakpoints"
	need_x86
	need_unprivileged_sampling
	cp "$BATS_FILE_TMPDIR"/* .
	chmod a+rx app host libmark.so
	if [ ! -e "$BATS_FILE_TMPDIR/said" ]; then
		unprivileged opsis record --markers true 2>"$BATS_FILE_TMPDIR/said"
	fi
	if grep -q "only libopsis-pt" "$BATS_FILE_TMPDIR/said"; then
		skip "needs hardware breakpoints and ptrace"
	fi
}

record() { unprivileged opsis record --markers "$@" 2>told; }
counts() { json '[.rows[] | "\(.name)=\(.count)"] | sort | join(" ")' --regions; }
region() { json ".rows[] | select(.name == \"$1\").$2" --regions; }
state_of() { awk '$1 == "State:" { print $2 }' "/proc/$1/status"; }
is_stopped() { [[ $(state_of "$1") == [Tt] ]]; }
is_untraced() { grep -q '^TracerPid:.0$' "/proc/$1/status"; }

has_counts() {
	local found
	found=$(counts)
	[ "$found" = "$1" ] && return
	echo "the counts are '$found', not '$1'"
	cat told
	return 1
}

# They spin for CPU time, so on a busy machine they only last longer.
has_30_and_10() {
	has_counts "3=5 5=5"
	between 150e6 "$(region 3 total_ns)" 10e9
	between 50e6 "$(region 5 total_ns)" 10e9
	between 120 "$(region 3 samples)" 180
	between 35 "$(region 5 samples)" 65
}

@test "regions of 30 and 10 ms have exact counts and their own samples" {
	need_breakpoints
	record -F 1000 ./app timed
	has_30_and_10
	[ "$(samples_of thirty --region 3)" = "$(samples_of thirty)" ]
	[ "$(samples_of ten --region 5)" = "$(samples_of ten)" ]
	[ "$(samples_of outside --region 3)" = 0 ]
	[ "$(samples_of outside --region 5)" = 0 ]
	holds "$(cat told)" "marks of $PWD/app come by hardware breakpoint"
}

@test "so have those of a stripped 32-bit program, which may load a library too" {
	need_breakpoints
	compile marking.c app32 -m32 -s "$WORKLOADS/foreign_mark.S" || skip "needs gcc-multilib"
	gcc -m32 -shared -s "$WORKLOADS/foreign_mark.S" -Wl,-Bsymbolic -o lib32.so
	record -F 1000 ./app32 timed
	has_30_and_10
	record ./app exec ./app32 repeat 3 threads-load ./lib32.so
	has_counts "1=3 2=400"
}

@test "stripped, static and old routines are found, and -q says nothing" {
	need_breakpoints
	gcc -static -s marking.o "$WORKLOADS/foreign_mark.S" -o static 2>/dev/null
	gcc -no-pie -s -DOLD marking.o "$WORKLOADS/foreign_mark.S" -o old
	record -q ./static mark 254 mark 255 exec ./old mark 0 mark 1 mark 14 mark 15
	has_counts "0=1 127=1 7=1"
	[ ! -s told ]
}

@test "no mark is missed or doubled across threads, fork and exec" {
	need_breakpoints
	record sh -c './app repeat 1000 threads fork exec ./app repeat 10 fork & ./app threads; wait'
	has_counts "1=1010 2=800 4=200"
	[ "$(grep -c 'hardware breakpoint' told)" = 1 ]
}

@test "a library's constructor is not missed" {
	need_breakpoints
	echo 'void __itt_pt_mark(unsigned char);
		__attribute__((constructor)) static void early(void) { __itt_pt_mark(12); __itt_pt_mark(13); }' >early.c
	gcc -shared -fPIC early.c "$WORKLOADS/foreign_mark.S" -o libearly.so
	gcc marking.o -Wl,--no-as-needed "$PWD/libearly.so" -o linked
	record ./linked repeat 7 exec ./host load ./libearly.so
	has_counts "1=7 6=2"
}

@test "dlopen reaches threads that run already, even with all signals blocked" {
	need_breakpoints
	record ./host block threads-load ./libmark.so fork
	has_counts "2=400 4=100"
}

@test "other code at the address of unloaded routines makes no marks" {
	need_breakpoints
	sed 's/\xde\xfa\xde\xfa/none/' libmark.so >libother.so
	record ./host load ./libmark.so repeat 5 unload load ./libother.so repeat 100 unload \
		load ./libmark.so repeat 2
	has_counts "1=7"
}

@test "a fourth copy of the routines is told of" {
	need_breakpoints
	for copy in a b c; do cp libmark.so "$copy.so"; done
	record -q ./app load ./a.so repeat 1 load ./b.so repeat 2 load ./c.so repeat 4
	holds "$(cat told)" "no debug register is left for $PWD/c.so"
	has_counts "1=3"
}

@test "Intel's own routines in oneDNN are captured" {
	need_breakpoints
	local library=/usr/lib/x86_64-linux-gnu/libdnnl.so.2
	[ -e $library ] || skip "needs libdnnl2"
	record ./host load $library repeat 50 threads
	has_counts "1=50 2=400"
}

@test "our own routines get a breakpoint only where the journal does not reach" {
	need_breakpoints
	gcc marking.o -Wl,-u,__itt_pt_mark bin/agents/libopsis-pt.a -o ours
	record ./ours repeat 9
	has_counts "1=9"
	holds "$(cat told)" "marks of $PWD/ours come through the journal"
	lacks "$(cat told)" breakpoint
	record env -i ./ours repeat 8
	has_counts "1=8"
}

@test "a running process is captured with -p, and runs on" {
	need_breakpoints
	in_background ./app touch ready await go repeat 6 threads fork touch marked await never
	local app=$!
	wait_until test -e ready
	in_background opsis record --markers -p $app 2>told
	local recorder=$!
	wait_until opsis report
	touch go
	wait_until test -e marked
	kill -TERM $recorder
	wait $recorder
	has_counts "1=6 2=400 4=100"
	is_untraced $app
}

@test "marks that overflow the buffer are counted, and pair up with nothing" {
	need_breakpoints
	in_background opsis record --markers ./app mark 6 touch ready await go repeat 30000 mark 7 mark 6 \
		touch marked await finish mark 7 2>told
	local recorder=$!
	wait_until test -e ready
	kill -STOP $recorder
	wait_until is_stopped $recorder
	touch go
	wait_until test -e marked
	kill -CONT $recorder
	touch finish
	wait $recorder
	if [ "$(region 1 count)" = 30000 ]; then skip "the buffers of many CPUs held it all"; fi
	[ "$(json '[.rows[] | select(.name == "3").count] | add // 0' --regions)" = 0 ]
	local lost
	lost=$(opsis report 2>&1 | sed -n 's/.* \([0-9]*\) records of regions were lost.*/\1/p')
	between 59990 $((2 * $(region 1 count) + lost)) 60004
}

@test "the command keeps its exit status, its signals and job control" {
	need_breakpoints
	run record sh -c 'trap "exit 7" USR1; kill -USR1 $$; exit 1'
	[ "$status" = 7 ]
	run record sh -c 'kill -TRAP $$'
	[ "$status" = 133 ]

	in_background opsis record -q --markers sh -c 'echo $$ >pid; kill -STOP $$; exec ./app repeat 4 touch over'
	local recorder=$!
	wait_until test -s pid
	kill_at_end "$(cat pid)"
	wait_until is_stopped "$(cat pid)"
	sleep 0.2
	[ ! -e over ]
	kill -CONT "$(cat pid)"
	wait $recorder
	has_counts "1=4"
}

@test "a command that keeps loading libraries outlives the recorder's death and --duration" {
	need_breakpoints
	local command='echo $$ >pid; exec ./host touch ready reload ./libmark.so touch over'
	for duration in 100 0.1; do
		rm -f ready enough over
		in_background opsis record -q --markers --duration $duration sh -c "$command"
		local recorder=$!
		wait_until test -e ready
		kill_at_end "$(cat pid)"
		[ $duration = 0.1 ] || kill -KILL $recorder
		wait_until is_untraced "$(cat pid)"
		touch enough
		wait_until test -e over
	done
	wait "$recorder"
}

@test "a process that cannot be traced is still sampled, and the reason is given" {
	need_breakpoints
	# The outer recorder traces all that the inner one starts, which rules out LeakSanitizer too.
	ASAN_OPTIONS=detect_leaks=0 record -q sh -c 'opsis record -q --markers --session-dir inner ./app timed 2>inner.told'
	holds "$(cat inner.told)" "ptrace is refused"
	between 1 "$(samples_of thirty --session-dir inner)" 1e6
}
