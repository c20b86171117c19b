#!/usr/bin/env bats
# opsis diff, on programs whose times are known.

load common

setup_file() {
	need_sampling
	cd "$BATS_FILE_TMPDIR" || return
	compile rebuilt.c app-1
	compile rebuilt.c app-2 -DLATER
	"$OPSIS_BUILD/opsis" record -q -e cpu-clock -F 2000 --session-dir old ./app-1
	"$OPSIS_BUILD/opsis" record -q -e cpu-clock -F 2000 --session-dir new ./app-2
	export OLD=$PWD/old NEW=$PWD/new BUILT=$PWD
}

# changes FILTER [DIFF OPTION]...
changes() { opsis diff --format json "${@:2}" 2>/dev/null | jq -r "$1"; }
flagged() { changes '[.rows[] | select(.significant == "yes").symbol] | sort | join(" ")' "$@"; }
# ms_of SYMBOL SIDE [DIFF OPTION]...
ms_of() { changes ".rows[] | select(.symbol == \"$1\").$2 / 1e6" "${@:3}"; }

@test "only the function that grew is flagged, across a rebuild under another name" {
	[ "$(flagged "$OLD" "$NEW")" = grows ]
	[ "$(flagged "$NEW" "$OLD")" = grows ]
	[ "$(flagged "$OLD" "$OLD")" = "" ]
	for side in before after; do
		between 30 "$(ms_of steady $side "$OLD" "$NEW")" 55
		between 18 "$(ms_of 'ns::work(int)' $side "$OLD" "$NEW")" 35
		between 18 "$(ms_of grid::step $side "$OLD" "$NEW")" 35
	done
	run -0 --separate-stderr opsis diff --format CSV "$OLD" "$NEW"
	[[ ${lines[0]} == symbol,before,after,significant,* ]]
	[[ ${lines[1]} == grows,*,yes,*/app-2 ]]
	[[ $(grep 'work(double)' <<<"$output") == *,unknown,* ]]
}

@test "text leads with the times, then the largest change" {
	COLUMNS=80 run -0 opsis diff "$OLD" "$NEW"
	[[ $output =~ wall\ time.*ms\ +\+[0-9.]+%\ +CPU\ time.*symbol\ \(self\).[^$'\n']*\*\ app-2\ +grows ]]
	holds "$output" "Changed beyond noise: 1 of"
	[ "$(wc -L <<<"$output")" -le 80 ]
}

@test "--total flags the callers too, and counts a sample once for the parts of a function" {
	holds "$(flagged --total "$OLD" "$NEW")" "calls_grower grows"
	lacks "$(flagged --total "$OLD" "$NEW")" steady
	between 30 "$(ms_of steady before --total "$OLD" "$NEW")" 55
}

@test "--fail-above sets the exit status, and does not pass on nothing" {
	run -1 opsis diff --fail-above 10% "$OLD" "$NEW"
	holds "$output" "--fail-above allows 10%"
	opsis diff --fail-above 200 "$OLD" "$NEW"
	opsis diff --fail-above 0 "$NEW" "$OLD"
	run -1 opsis diff --fail-above 10 --process absent "$OLD" "$NEW"
	holds "$output" "too few samples"
	run -2 opsis diff --fail-above lots "$OLD" "$NEW"
}

@test "filters apply to both sides" {
	[ "$(changes '[.rows[].image | sub(".*/app-."; "app")] | unique[]' "$OLD" "$NEW" 'lib-image:app-*')" = app ]
	[ "$(flagged 'lib-image:app-*' "archive:$OLD" "session:$NEW/current")" = grows ]
	[ "$(changes '.rows | length' --image absent "$OLD" "$NEW")" = 0 ]
}

@test "a note that both sides have is given once" {
	run -0 opsis diff --image absent "$OLD" "$NEW"
	[ "$(grep -c 'the filters match no sample' <<<"$output")" = 1 ]
	holds "$output" 'note: in both, the filters'
	run -0 opsis diff --process app-1 "$OLD" "$NEW"
	[[ $output == *after:*'note: the filters match no sample'* ]]
}

@test "previous is compared with current, by weight and by the mean of the runs" {
	cp -r "$OLD" opsis_data
	run -1 opsis diff
	holds "$output" "no previous session"
	opsis record -q -e cpu-clock -F 500 "$BUILT/app-1"
	opsis record -q -e cpu-clock -F 500 --append "$BUILT/app-1"
	between 45 "$(ms_of grows after)" 75
	[ "$(flagged)" = "" ]
	[ "$(flagged "$NEW")" = grows ]
	run -0 opsis diff
	holds "$output" "means of 1 and 2 runs"
	holds "$output" "the rates of sampling differ"
}

@test "different events are refused" {
	opsis record -q -e page-faults true
	run -1 opsis diff "$OLD" opsis_data
	holds "$output" "has cpu-clock, and opsis_data/current has page-faults"
}

@test "a stripped program is matched as a whole" {
	strip -o one "$BUILT/app-1"
	strip -o two "$BUILT/app-2"
	opsis record -q ./one
	opsis record -q ./two
	[ "$(flagged)" = "[unknown]" ]
}

@test "of 100 diffs of fixed work against itself, at most 5 flag anything" {
	need_slow
	compile fixed_work.c work
	opsis record -q ./work
	local alarms=0
	for _ in {1..100}; do
		opsis record -q ./work
		[ "$(changes '[.rows[] | select(.significant == "no")] | length')" -gt 0 ]
		[ -z "$(flagged)" ] || alarms=$((alarms + 1))
	done
	between 0 $alarms 5
	opsis record -q ./work 200
	[ "$(flagged)" = hash ]
}
