# operf, and record --repeat.

load common

setup_file() { compile faults.c "$BATS_FILE_TMPDIR/faults"; }

ours() { json "$1" --session-dir oprofile_data; }

@test "operf samples at OProfile's counts, with stacks only on request, and keeps the exit status" {
	need_sampling
	operf -e PAGE_FAULTS:100:0:0:1 -l -V misc,arcs "$BATS_FILE_TMPDIR/faults"
	between 50 "$(samples_of touch_pages --session-dir oprofile_data)" 62
	[ "$(ours .quality.stacks)" = 0 ]
	[[ $(opreport event:PAGE_FAULTS) == 'CPU: '?*', speed '*'Counted PAGE_FAULTS events (Page faults)'*'count 100'* ]]
	run -7 operf -a -g -e PAGE_FAULTS:10:0:0:1 sh -c 'exit 7'
	holds "$output" 'operf: Profiler started'
	[ "$(ours '.quality.stacks > 0 and [.runs[].exit_status] == [0, 7]')" = true ]
	[ ! -e opsis_data ]
}

@test "advice is in operf's terms, and an event goes by either of its names" {
	need_sampling
	operf -e PAGE_FAULTS:100000000 true
	run -1 opreport
	holds "$output" "a lower COUNT"
	operf -e PAGE_FAULTS:100:0:0:1 "$BATS_FILE_TMPDIR/faults"
	opsis record -e page-faults:100:0:0:1 "$BATS_FILE_TMPDIR/faults"
	holds "$(opreport --session-dir opsis_data event:PAGE_FAULTS)" "Counted PAGE_FAULTS events"
	holds "$(opreport -l event:page-faults '{' session:./opsis_data/current '}' '{}')" touch_pages
	opsis import opsis_data oprofile_data
	[ "$(json '[.rows[].event] | unique | join(" ")' event:PAGE_FAULTS)" = PAGE_FAULTS ]
}

@test "operf -t has opreport keep threads apart" {
	need_sampling
	operf -t -e PAGE_FAULTS:100 "$BATS_FILE_TMPDIR/faults"
	between 3 "$(opreport | grep -c 'thread ID')" 4
	operf -c -e PAGE_FAULTS:100 "$BATS_FILE_TMPDIR/faults"
	lacks "$(opreport)" 'thread ID'
}

@test "operf leaves OProfile's own session alone, and does not drop it from an append" {
	local before
	need_sampling
	mkdir -p oprofile_data/samples/current
	echo theirs | tee oprofile_data/abi >oprofile_data/samples/current/file
	before=$(disk_state)
	run -125 operf -a touch ran
	holds "$output" 'opsis import'
	[ "$(disk_state)" = "$before" ]
	operf true
	operf true
	rm -r oprofile_data/{current,previous}
	[ "$(disk_state)" = "$before" ]
}

@test "operf refuses what OProfile's would" {
	run -2 operf
	run -2 operf -p 1 true
	holds "$output" 'exactly one'
	run -2 operf -V loud true
	holds "$output" "'loud'"
	run -125 operf -k absent true
	holds "$output" absent
}

@test "--repeat makes a run each time, with the same streams and signal settings" {
	local probe=(grep '^Sig[BI]' /proc/self/status)
	need_sampling
	[ "$(opsis record --repeat 2 "${probe[@]}")" = "$("${probe[@]}" && "${probe[@]}")" ]
	[ "$(json '[.runs[] | select(.finished)] | length')" = 2 ]
	[ ! -e opsis_data/previous ]
	run -3 opsis record --repeat 5 sh -c '[ ! -e ran ] || exit 3; touch ran'
	holds "$output" 'stopped at run 2 of 5'
	[ "$(json '[.runs[].exit_status] == [0, 3]')" = true ]
	run -2 opsis record --repeat 0 true
}

@test "Ctrl-C ends --repeat, even if the command takes it calmly" {
	need_sampling
	in_background setsid env --default-signal=INT opsis record --repeat 5 \
		sh -c 'trap "exit 0" INT; echo ready; while :; do sleep 0.01; done' >out
	wait_until grep -q ready out
	kill -INT -- "-$!"
	wait $!
	[ "$(cat out)" = ready ]
	[ "$(json '.runs | length')" = 1 ]
}
