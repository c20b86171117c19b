# Bad input gets one clear message, and changes nothing on disk.

load common

# refused STATUS WORDS COMMAND...
refused() {
	local before
	before=$(disk_state)
	run --separate-stderr "${@:3}"
	# shellcheck disable=SC2154 # Set by run.
	echo "${*:3}: $status: $stderr"
	[ "$status" = "$1" ]
	[ -z "$output" ]
	[[ $stderr == 'opsis: '* && $stderr != *$'\n'* ]]
	holds "$stderr" "$2"
	[ "$(disk_state)" = "$before" ]
}

@test "no session" {
	refused 1 'no session in opsis_data' opsis report
	refused 1 'no session in elsewhere' opsis export --format folded --session-dir elsewhere -o out
	mkdir -p opsis_data/current
	echo nonsense >opsis_data/current/manifest
	refused 1 'manifest is damaged' opsis report
}

@test "wrong usage" {
	refused 2 "unknown command 'recrod'" opsis recrod
	refused 2 '--frobnicate: unknown option' opsis record --frobnicate touch ran
	refused 2 'nothing to record' opsis record
	refused 2 "not 'fast'" opsis record -F fast touch ran
	refused 2 "not '0'" opsis record --duration 0 touch ran
	refused 2 'cannot be combined' opsis record -p 1 -s
	refused 2 'missing argument' opsis report --format
	refused 2 'choose from text, csv, json' opsis report --format yaml
	refused 2 'needs a format' opsis export
	refused 2 'range of time' opsis report --time 3-1
	refused 2 "cannot split by 'colour'" opsis report --by colour
	refused 2 'from 0 to 100' opsis report --threshold nan
	refused 2 'unknown tag' opsis report colour:red
	refused 2 'no call graph' opsis report --images --callgraph
}

@test "an unknown event, a rate past the limit, a dead pid, a missing cgroup" {
	local dead
	need_sampling
	opsis record true
	dead=$(sh -c 'echo $$')
	refused 125 "unknown event 'bogus'" opsis record -e bogus touch ran
	refused 125 perf_event_max_sample_rate opsis record -F 100000000 touch ran
	refused 125 perf_event_max_sample_rate opsis record -e cpu-clock:1 touch ran
	refused 125 "no running process $dead" opsis record -p "$dead" --session-dir new
	refused 125 "no cgroup 'absent'" opsis record --cgroup absent
	refused 125 'cannot create /dev/null/x' opsis record --session-dir /dev/null/x touch ran
	refused 125 'is a session' opsis record --session-dir opsis_data/current touch ran
	refused 1 "no event 'branches'; it has c" opsis report --event branches
}

@test "a hardware event with no PMU" {
	need_sampling
	! has_counters || skip "this machine has a PMU"
	refused 125 'no hardware counter' opsis record -e cycles touch ran
}

@test "a refusal names its cause: privilege" {
	[ "$(paranoia)" = 2 ] || skip "needs kernel.perf_event_paranoid=2"
	need_root
	in_background sleep 60
	refused 125 'belongs to another user' unprivileged opsis record -p $! --duration 0.1
	refused 125 perf_event_paranoid=0 unprivileged opsis record -s touch ran
	refused 125 perf_event_paranoid=1 unprivileged opsis record -e context-switches touch ran
	opsis record true
	refused 1 'private to the user who recorded it' unprivileged opsis report
	refused 125 'cannot write in opsis_data' unprivileged opsis record touch ran
}

@test "a refusal names its cause: seccomp" {
	compile without_perf.c without_perf
	refused 125 seccomp ./without_perf opsis record touch ran
}

@test "help and version" {
	local command
	[[ $(opsis --version) =~ ^opsis\ [0-9]+\.[0-9]+ ]]
	for command in record report export; do
		holds "$(opsis --help)" "  $command "
		holds "$(opsis $command --help)" "Usage: opsis $command"
		holds "$(opsis help $command)" --session-dir
	done
}
