# What is on disk.

load common

has_samples() { [ "$(json .quality.samples)" -ge "$1" ]; }

@test "a new session moves the last to previous, and both are private" {
	need_sampling
	opsis record echo first
	opsis record echo second
	opsis record echo third
	[ "$(json '.runs[].subject')" = 'echo third' ]
	[ "$(json '.runs[].subject' --session-dir opsis_data/previous)" = 'echo second' ]
	[ -z "$(find opsis_data -perm /077)" ]
}

@test "--session-dir is created, and the closing line names it" {
	need_sampling
	run -0 opsis record --session-dir 'a b/c' true
	holds "$output" "next: opsis report --session-dir 'a b/c'"
	opsis report --session-dir 'a b/c'
}

@test "--append adds a run, with one sample file for each image" {
	local first
	need_sampling
	compile split.c split
	opsis record --append -e cpu-clock ./split 400
	first=$(json .quality.samples)
	opsis record --append -e cpu-clock ./split 600
	[ "$(json '.runs | length')" = 2 ]
	between $((first + 570)) "$(json .quality.samples)" $((first + 900))
	[ "$(json '[.rows[] | select(.symbol == "sixty")] | length')" = 1 ]
	is_split_60_30_10 --callgraph
	[ ! -e opsis_data/previous ]
}

@test "a report runs during a recording, and after kill -9; the command survives" {
	need_sampling
	compile split.c split
	in_background opsis record sh -c './split 3000; touch survived'
	wait_until has_samples 500
	holds "$(opsis report)" 'still going on'
	run -125 opsis record true
	holds "$output" 'another opsis is recording'
	kill -9 $!
	wait_until test -e survived
	holds "$(opsis report --callgraph)" 'ended early'
	between 400 "$(samples_of sixty)" 3000
	opsis record --append true
	between 400 "$(samples_of sixty)" 3000
}

@test "a write that fails ends the recording, keeps what was written, and spares the command" {
	need_sampling
	compile split.c split
	run -125 prlimit --fsize=6000 opsis record -e cpu-clock sh -c './split 6000; echo finished'
	holds "$output" 'File too large'
	holds "$output" finished
	between 500 "$(json .quality.samples --callgraph)" 6000
}

@test "samples lost while the recorder is stopped are counted, to the end" {
	need_sampling
	compile split.c split
	mkfifo go
	in_background opsis record -e cpu-clock sh -c 'read -r _ <go; ./split 1000; touch finished'
	wait_until opsis report
	kill -STOP $!
	echo >go
	wait_until test -e finished
	kill -CONT $!
	wait $!
	printf '%s\n' 6.0 "$(uname -r)" | sort -CV || skip "Linux counts a loss at the very end from 6.0"
	between 500 "$(json .quality.lost)" 1500
	between 950 "$(json '.quality | .samples + .lost')" 1600
}

@test "a cut file costs the last second, and the report says so" {
	local all
	need_sampling
	compile split.c split
	opsis record -e cpu-clock ./split 1500
	all=$(json .quality.samples)
	truncate -s -1 opsis_data/current/timeline
	[ "$(json .quality.samples)" = "$all" ]
	between $((all - 1100)) "$(json .quality.samples --callgraph)" $((all - 1))
	holds "$(opsis report --callgraph)" "'timeline' is damaged"
}

@test "a session holds neither the stack nor the environment" {
	need_sampling
	compile split.c split
	SECRET=correct-horse-battery opsis record ./split 300
	# Read as doc/session-format.md says, by a program that shares no code with opsis.
	find opsis_data/current -type f -exec python3 "$BATS_TEST_DIRNAME/dump_session.py" {} + >dump
	holds "$(cat dump)" "b'sixty"
	lacks "$(cat dump)" correct-horse
}

@test "other files in the session's folder are never deleted" {
	local before
	need_sampling
	mkdir -p mine/previous
	echo notes >mine/notes
	echo 'to do' >mine/previous/tasks
	before=$(disk_state)
	run -125 opsis record --session-dir mine true
	holds "$output" 'mine/previous/tasks is in the way'
	[ "$(disk_state)" = "$before" ]
}

@test "a long run's counts are compacted, and stay whole" {
	need_slow
	need_sampling
	compile split.c split
	opsis record -e cpu-clock ./split 40000
	is_split_60_30_10
	[ "$(json .quality.samples)" = "$(json .quality.samples --callgraph)" ]
	between 1 "$(python3 "$BATS_TEST_DIRNAME/dump_session.py" "$(grep -lr . opsis_data/current/images | xargs ls -S | head -n 1)" | grep -c '^epoch')" 33
}
