# A known split of time, however the program was linked.

load common

# The build's flags, as root and as an ordinary user.
check_split() {
	need_sampling
	compile split.c split "$@"
	if is_root; then
		opsis record ./split
		is_split_60_30_10
		between 99 "$(stacks_matching '^split;_start;.*;main;(sixty|thirty|ten)(;|$)')" 100
		rm -r opsis_data
	fi
	need_unprivileged_sampling
	unprivileged opsis record ./split
	is_split_60_30_10
	between 99 "$(percent_whole)" 100
}

@test "60/30/10: PIE" { check_split -fPIE -pie; }

@test "60/30/10: not PIE" { check_split -fno-PIE -no-pie; }

@test "60/30/10: static" { check_split -static; }

@test "60/30/10: linked by lld" { COMPILER=clang check_split -fuse-ld=lld; }

@test "60/30/10: no build id" { check_split -Wl,--build-id=none; }

@test "60/30/10: 32-bit" {
	need_x86
	check_split -m32
}

@test "60/30/10: 32-bit and static" {
	need_slow
	need_x86
	check_split -m32 -static
}

@test "a clock takes a sample each millisecond of CPU time, or as -F and COUNT say" {
	need_sampling
	compile split.c split
	opsis record -e cpu-clock ./split 500
	between 475 "$(json .quality.samples)" 750
	between 0.49e9 "$(json .quality.cpu_ns)" 0.6e9
	opsis record -e cpu-clock -F 200 ./split 500
	between 95 "$(json .quality.samples)" 150
	opsis record -e CPU_CLOCK:250000:0:0:1 ./split 500
	between 1850 "$(json '.quality | .samples + .lost')" 3000
	[ "$(json '.events[0].name')" = cpu-clock:u ]
}

@test "the default event is cycles with a PMU and cpu-clock without, with no complaint" {
	need_sampling
	run --separate-stderr opsis record true
	[ "$status" = 0 ]
	[ -z "$output" ]
	# shellcheck disable=SC2154 # Set by run.
	[[ $stderr =~ ^opsis:\ recorded\ [0-9]+\ samples\ of\ (cycles|cpu-clock)\ .*next:\ opsis\ report$ ]]
	[ "${BASH_REMATCH[1]}" = "$(has_counters && echo cycles || echo cpu-clock)" ]
}

@test "the smallest allowance of locked memory will do" {
	need_unprivileged_sampling
	compile split.c split
	unprivileged prlimit --memlock=0 opsis record ./split
	is_split_60_30_10
}
