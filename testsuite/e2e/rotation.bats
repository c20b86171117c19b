#!/usr/bin/env bats
# Rolling series of sessions.

load common
load jit

series() { printf '%s\n' opsis_data/2*Z; }

# Records the command in many sessions, and merges them into the folder `all`.
record_series() {
	opsis record -q --rotate 0.1 --keep 1000 "$@"
	between 3 "$(series | wc -l)" 1000
	opsis import --session-dir all opsis_data/2*Z
}

@test "a series counts every sample once, with names, threads and whole stacks" {
	need_sampling
	compile paced_faults.c faults
	record_series -e page-faults:1 ./faults
	between 600 "$(samples_of touch --session-dir all)" 600
	between 100 "$(stacks_matching '^faults;_start;.*;main;touch$' --session-dir "$(series | sed -n 3p)")" 100
	[ "$(readlink -f opsis_data/latest)" = "$(readlink -f "$(series | tail -n 1)")" ]
	[ "$(json .quality.samples)" = "$(json .quality.samples --session-dir opsis_data/latest)" ]
}

@test "code that was announced at the start has names and lines in later sessions" {
	build_toy
	record_series ./toy ijit split
	between 56 "$(generated_share '^sixty$' --session-dir all)" 64
	between 26 "$(generated_share '^thirty$' --session-dir all)" 34
	[ "$(json '[.rows[] | select(.symbol == "sixty").line] | unique | join(" ")' --debug-info --inline --session-dir all)" = 11 ]
}

@test "a region that spans sessions has its samples in each, and a deleted program is kept in each" {
	need_sampling
	compile regions.c regions -I"$SOURCES/libitt" bin/agents/libopsis-itt.a
	record_series sh -c 'exec 5<regions; rm regions; exec /proc/self/fd/5 one_slow'
	thirty=$(samples_of thirty --session-dir all)
	between 250 "$thirty" 350
	between "$thirty" "$(samples_of thirty --region step --session-dir all)" "$thirty"
	between 0 "$(json '[.rows[] | .unended + .unbegun] | add // 0' --regions --session-dir all)" 0
	for session in $(series | tail -n 3 | head -n 2); do
		holds "$(objdump -d "$session"/images/*.elf)" '<thirty>:'
	done
}

@test "only the last sessions are kept, across restarts, and no file of the user's is removed" {
	need_sampling
	opsis record -q --rotate 0.1 --keep 2 sleep 0.35
	[ "$(series | wc -l)" = 2 ]
	oldest=$(series | head -n 1)
	echo mine >"$oldest/notes"
	run -3 opsis record --rotate 0.1 --keep 1 sh -c 'exit 3'
	[ "$(ls "$oldest")" = notes ]
	[ "$(find opsis_data -name manifest | wc -l)" = 1 ]
}

@test "options that make no series are refused" {
	for words in '--keep 3' '--rotate 1ms' '--rotate soon' '--rotate 1 --keep 0' '--rotate 1 --append'; do
		# shellcheck disable=SC2086
		run -2 opsis record $words true
	done
	[ ! -e opsis_data ]
}
