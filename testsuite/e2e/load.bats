#!/usr/bin/env bats
# Under load and within tight limits, CPU time adds up, names are right, and the recorder is lean.

load common
load jit

build() {
	need_sampling
	compile load.c load -I"$SOURCES/libitt" bin/agents/libopsis-itt.a
}

build_tiny() {
	need_x86
	compile tiny.c tiny -static -nostdlib
}

# copy_library COUNT [FLAG]...: each copy has its number in its build id, and in its function's name.
copy_library() {
	need_x86
	compile tiny.c one.so -DSTEPS=400000 -shared -fPIC -nostdlib "${@:2}" \
		-Wl,-z,noseparate-code,--build-id=0x"$(printf build_00000 | od -An -tx1 | tr -d ' ')"
	mkdir copies
	python3 -c "
library = open('one.so', 'rb').read()
for n in range($1): open('copies/%05d.so' % n, 'wb').write(library.replace(b'_00000', b'_%05d' % n))"
}

# A user's recorders share an allowance of locked memory, so root takes a user id of its own.
within_limits() {
	local limited=(prlimit --memlock=65536 --nofile="${DESCRIPTORS:-1024}") user=$((61000 + $$ % 4000))

	need_unprivileged_sampling
	if is_root; then
		limited+=(setpriv --reuid="$user" --regid="$user" --clear-groups)
	elif "${limited[@]}" opsis record true 2>&1 | grep -q 'cannot lock memory'; then
		skip "needs the locked memory that this user's other recorders hold"
	fi
	"${limited[@]}" "$@"
}

# record RATE COMMAND: by way of $RUN_BY. The shell that runs the command notes the CPU time that
# it has waited for, and the state of the recorder at the end.
record() {
	rate=$1
	${RUN_BY:-} opsis record -q -e cpu-clock -F "$rate" bash -c \
		"$2 && times >used && cat /proc/\$PPID/{stat,status} >recorder"
}

# Counted and lost samples, and the time that the notes call unsampled, make up the CPU time.
adds_up() {
	local used accounted noted
	used=$(tr 'ms' '  ' <used | awk '{ sum += 60 * ($1 + $3) + $2 + $4 } END { print sum }')
	noted=$(opsis report 2>&1 | awk '/^note: .* s of CPU time/ { sum += $2 } END { print sum + 0 }')
	accounted=$(json ".quality | (.samples + .lost) / $rate + $noted")
	echo "used $used s; accounted for $accounted s, $noted s of it in notes"
	# Less than 5% for each cause gets no note, and the hypervisor's time is sampled too.
	between 88 "$(jq -n "100 * $accounted / $used")" 125
}

# recorder_within SECONDS MEGABYTES
recorder_within() {
	local seconds megabytes
	seconds=$(awk 'NR == 1 { print ($14 + $15) / 100 }' recorder)
	megabytes=$(awk '/^VmHWM/ { print $2 / 1000 }' recorder)
	echo "the recorder took $seconds s and $megabytes MB"
	if ldd bin/opsis | grep -q libasan; then return; fi
	between 0 "$seconds" "$1"
	between 1 "$megabytes" "$2"
}

# has_each_copy_named LEAST_COPIES
has_each_copy_named() {
	local rows='[.rows[] | select(.image | test("[0-9]{5}.so$"))]'
	[ "$(json "$rows | map(select(.symbol != \"run\" and .symbol != \"work_\" + .image[-8:-3])) | length")" = 0 ]
	between "$1" "$(json "$rows | map(.image) | unique | length")" 1e9
	[ "$(folded | grep ';work_' | grep -vc ';main;libraries;run;work_')" = 0 ]
}

@test "10 kHz, with 64 KB of locked memory and 1,024 descriptors" {
	need_slow
	compile split.c split
	RUN_BY=within_limits record 10000 './split 200'
	adds_up
	between 50 "$(percent_of sixty)" 70
	between 99 "$(percent_whole)" 100
	recorder_within 0.5 40
}

@test "more libraries than descriptors all have names and stacks" {
	build
	copy_library 150
	DESCRIPTORS=120 RUN_BY=within_limits record 4000 './load libraries 150'
	has_each_copy_named 75
}

@test "one that is replaced while it is closed does not take the new file's names" {
	need_slow
	build
	copy_library 150
	chmod 777 copies
	DESCRIPTORS=120 RUN_BY=within_limits record 20000 './load replaced 150'
	run json '[.rows[] | select(.image | endswith("00000.so")).symbol] | unique | join(" ")'
	[[ $output =~ \[unknown]|work_00000 ]]
	lacks "$output" work_00001
}

@test "unnamed samples get a note, though each library has only a few" {
	need_slow
	build
	copy_library 150 -s
	record 4000 './load libraries 150'
	run opsis report
	holds "$output" 'of samples are unnamed, spread over'
	holds "$output" 'it is stripped'
}

@test "256 CPUs' rings are merged, and each process has its own names" {
	need_slow
	"$OPSIS_BUILD/testsuite/bench/replay_load" 256 1
	[ "$(folded)" = "$(printf '%s\n' 'alpha;alpha 128000' 'beta;beta 128000')" ]
	[ "$(json '[.rows[] | select(.samples == 500)] | length' --by cpu)" = 512 ]
}

@test "2,000 threads, each in a region, at 10 kHz" {
	need_slow
	build
	record 10000 './load threads 2000'
	adds_up
	between 8000 "$(json '.rows[] | select(.name == "busy").samples' --regions)" 12500
	[ "$(json '.rows[] | select(.name == "asleep") | "\(.count) \(.unended)"' --regions)" = '2000 0' ]
	between 8000 "$(samples_of among_sleepers)" 12500
	recorder_within 1.5 100
}

@test "-p says what to raise when 2,000 threads need more than 1,024 descriptors" {
	need_slow
	build
	in_background ./load threads 2000
	wait_until grep -q '^Threads:.2001' /proc/$!/status
	kill -STOP $!
	run -125 prlimit --nofile=1024 opsis record -p $!
	holds "$output" "the limit is 1024; raise it"
}

@test "20,000 short processes" {
	need_slow
	build
	build_tiny
	record 4000 './load processes 20000'
	adds_up
	[ "$(json '[.rows[] | select(.image == "tiny" and (.symbol | test("^(work_00000|run|_start)$") | not))] | length')" = 0 ]
	between 99 "$(json '.quality | 100 * .named / .samples')" 100
	between 5 "$(stacks_matching '^tiny;_start;(run;)?work_00000')" 100
	recorder_within 6 100
}

@test "5,000 libraries, with 1,024 descriptors" {
	need_slow
	build
	copy_library 5000
	RUN_BY=within_limits record 4000 './load libraries 5000'
	adds_up
	has_each_copy_named 2500
	recorder_within 6 150
}

@test "a program of 1 GB" {
	need_slow
	need_sampling
	compile vast.c vast -Wl,-z,max-page-size=0x40000000,-z,noseparate-code,-z,norelro,--section-start=.far=0x3ff00000
	between 1e9 "$(stat -c %s vast)" 2e9
	record 1000 ./vast
	adds_up
	between 45 "$(stacks_matching ';main;near;far(;|$)')" 55
	between 45 "$(percent_of near)" 55
	recorder_within 0.5 60
}

@test "a recorder that is stopped and resumed counts the loss, and names what follows" {
	need_slow
	compile split.c split
	RUN_BY=within_limits record 1000 \
		"{ ./split 1500 & sleep 0.1; kill -STOP \$PPID; ./split 500; kill -CONT \$PPID; ./split 500; wait; }"
	adds_up
	between 400 "$(json .quality.lost)" 2500
	between 95 "$(json '.quality | 100 * .named / .samples')" 100
	between 90 "$(stacks_matching '^split;_start;.*;main;(sixty|thirty|ten)(;|$)')" 100
}
