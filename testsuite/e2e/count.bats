# opsis count and ocount, against a workload whose faults and time are known. Only this test's own
# processes are ever counted.

load common

setup_file() { compile faults.c "$BATS_FILE_TMPDIR/faults"; }

prepare() {
	need_sampling
	cp "$BATS_FILE_TMPDIR/faults" .
}

# sum_of FILE CONDITION
sum_of() { jq "[.rows[] | select($2).count] | add" "$1"; }
faults_in() { sum_of "$1" ".event == \"page-faults\" and ${2:-true}"; }
is_waiting() { [ "$(cat /proc/"$1"/task/*/comm | grep -c 'few\|many')" = 2 ]; }
thread_named() { grep -lx "$1" /proc/"$target"/task/*/comm | cut -d / -f 5; }

start_waiting() {
	in_background "$@" ./faults go
	target=$!
	wait_until is_waiting $target
}

# start_counting NAME COMMAND...: its counts go to the file NAME.
start_counting() {
	in_background "${@:2}" >"$1" 2>"$1.err"
	counters+=($!)
	wait_until grep -q counting "$1.err"
}

@test "a command's faults and time are counted, with its threads and children, without root" {
	prepare
	need_unprivileged_sampling
	unprivileged opsis count --format json ./faults >all 2>notes
	between 6000 "$(faults_in all)" 6300
	between 50e6 "$(sum_of all '.event == "task-clock"')" "$(jq '2 * .wall_ns' all)"
	between 50e6 "$(jq '.user_ns + .system_ns' all)" 500e6
	[ "$(jq -r '[.rows[].accuracy] | unique[]' all)" = exact ] || has_counters
	[ "$(paranoia)" = 2 ] || return 0
	holds "$(cat notes)" 'in the kernel are left out'
	lacks "$(cat all)" context-switches
	[ "$(faults_in all '.modes == "user"')" = "$(faults_in all)" ]
	run -125 unprivileged opsis count -e cs touch ran
	holds "$output" 'cannot count context-switches in the kernel'
	run -125 unprivileged ocount -s
	holds "$output" 'perf_event_paranoid=0'
	[ ! -e ran ]
}

@test "the count agrees with perf stat's" {
	local theirs
	need_slow
	prepare
	need_program perf
	theirs=$(perf stat -x , -e page-faults:u ./faults 2>&1 | cut -d , -f 1)
	between $((theirs - 15)) "$(ocount -b -e PAGE_FAULTS:0:0:1 ./faults | cut -s -d , -f 2)" $((theirs + 15))
}

@test "the command keeps its output and its exit status" {
	need_sampling
	run -7 --separate-stderr opsis count sh -c 'echo mine; exit 7'
	[ "$output" = mine ]
	# shellcheck disable=SC2154 # bats sets it.
	[[ $stderr =~ [0-9]\.[0-9]{2}\ ms\ \ task-clock\ +[0-9.]+\ CPUs ]]
	run -143 ocount sh -c 'kill $$'
	run -127 opsis count ./absent
	run -125 opsis count -o /dev/full true
	holds "$output" 'No space left'
	[ "$(opsis count -o counts ls /proc/self/fd)" = "$(ls /proc/self/fd)" ]
	run -125 opsis count -o counts --cgroup absent
	grep -q task-clock counts
}

@test "intervals and CPUs add up to the whole" {
	prepare
	taskset -c 0 true || skip "needs CPU 0"
	taskset -c 0 opsis count -e faults -I 10ms --per-cpu --format json ./faults >parts
	between 6000 "$(faults_in parts '.cpu == 0')" 6300
	[ "$(faults_in parts)" = "$(faults_in parts '.cpu == 0')" ]
	jq -e '[.rows[] | select(.cpu == 0)] | length > 1 and [.[1:][].start_ns] == [.[:-1][].end_ns]' parts
}

@test "events that share a counter are scaled and marked, on each CPU too" {
	local short=(env LD_PRELOAD="$PWD/shared.so" ASAN_OPTIONS=verify_asan_link_order=0)
	prepare
	compile shared_counters.c shared.so -shared -fPIC
	"${short[@]}" opsis count --per-cpu --format json ./faults >parts
	between 5900 "$(sum_of parts '.event == "cycles" and .accuracy == "estimate"')" 6400
	[ "$(sum_of parts '.event == "instructions" and .accuracy == "exact"')" = "$(faults_in parts)" ]
	run -0 "${short[@]}" opsis count true
	[[ $output =~ ~[0-9]+\ \ cycles.*GHz\ \ \(estimate\ from\ 25.0%.*a\ cycle.*not\ counted\ \ branches ]]
	run -0 "${short[@]}" ocount true
	[[ $output == *'(scaled)'*CPU_CLK_UNHALTED*25.00 ]]
}

@test "running processes are counted with their children, and threads alone" {
	local counters=() many
	prepare
	start_waiting
	many=$(thread_named many)
	start_counting threads opsis count -e faults --format json --per-thread -p "$target,$target"
	start_counting brief ocount -b -t -e PAGE_FAULTS -r "$many"
	touch go
	wait "${counters[@]}"
	between 1000 "$(faults_in threads '.thread == "few"')" 1050
	between 5000 "$(faults_in threads ".thread == \"many\" and .tid == $many")" 5100
	[[ $(cat brief) =~ ^[[:space:]]$many,PAGE_FAULTS,30[0-4][0-9],100.00$ ]]
}

@test "a cgroup is counted on the CPUs that are named, until a signal" {
	local counters=() root group
	need_root
	prepare
	root=$(cgroup_root)
	group=$(basename "$PWD")
	[ -n "$root" ] && mkdir "$root/$group" || skip "cannot make a cgroup"
	start_waiting taskset -c 0
	echo "$target" >"$root/$group/cgroup.procs"
	start_counting cpus opsis count -e faults --format json --cgroup "$group" -C 0 --per-cpu
	touch go
	./faults
	wait "$target"
	kill -INT "${counters[@]}"
	wait "${counters[@]}"
	wait_until rmdir "$root/$group"
	between 6000 "$(faults_in cpus)" 6200
	[ "$(jq -c '[.rows[].cpu]' cpus)" = '[0]' ]
}

@test "ocount has OProfile's layouts" {
	prepare
	run -0 ocount -e PAGE_FAULTS:0:0:1,CPU_CLOCK ./faults
	[[ ${lines[0]} == 'Events were actively counted for '*' nanoseconds.' ]]
	[ "${lines[1]}" = 'Event counts (actual) for ./faults:' ]
	[ "${lines[2]}" = $'\tEvent                     Count                    % time counted' ]
	[[ ${lines[3]} =~ ^[[:blank:]]PAGE_FAULTS:0:0:1\ {9}6,[0-9]{3}\ {20}100.00$ ]]

	start_waiting
	ocount -b -i 100:2 -e PAGE_FAULTS -p "$target" -f rounds
	between 1 "$(grep -c "^timestamp,[0-9]*\.[0-9]$" rounds)" 2
	[ "$(grep -c '^timestamp' rounds)" = "$(grep -c '^PAGE_FAULTS,[0-9],100.00$' rounds)" ]
}

@test "what cannot be counted is refused with the reason" {
	run -2 opsis count --per-thread true
	holds "$output" 'needs -p or -t'
	run -2 opsis count -I 1ms true
	holds "$output" 'at least 10ms'
	run -2 ocount -p 1 true
	holds "$output" 'exactly one'
	run -2 ocount -i 100:x true
	holds "$output" milliseconds
	need_sampling
	run -125 opsis count -C 99999 --cgroup absent
	holds "$output" 'CPU 99999 is not online'
	run -125 ocount -r "$(sh -c 'echo $$')"
	holds "$output" 'no running thread'
	has_counters && return
	run -125 opsis count -e cycles true
	holds "$output" 'no hardware counter'
}
