# Running processes, cgroups and the system. Only this test's own processes are ever recorded.

load common

has_recorded() { [ "$(json .quality.samples)" -gt 0 ]; }
is_waiting() { [ "$(cat /proc/"$1"/task/*/comm | grep -c 'heavy\|light')" = 2 ]; }

has_all_of_threads() {
	between 285 "$(samples_of heavy_work)" 450
	between 190 "$(samples_of light_work)" 300
	between 90 "$(samples_of child_work)" 150
	between 97 "$(stacks_matching '_work(;|$)')" 100
	between 97 "$(percent_whole)" 100
	between 0.58e9 "$(json .quality.cpu_ns)" 0.9e9
}

# record_waiting_threads RECORD_OPTION...: records `threads go`, which runs already, to its end.
record_waiting_threads() {
	in_background opsis record -e cpu-clock "$@"
	recorder=$!
	wait_until opsis report
	touch go
}

@test "-p follows existing threads and new children, though the first thread has ended" {
	need_sampling
	compile threads.c threads
	in_background ./threads go
	wait_until is_waiting $!
	record_waiting_threads -p $!
	wait "$recorder"
	has_all_of_threads
}

@test "-p follows the children that a process already has" {
	need_sampling
	compile threads.c threads
	in_background sh -c './threads go; true'
	wait_until pgrep -P $! threads
	wait_until is_waiting "$(pgrep -P $! threads)"
	record_waiting_threads -p $!
	wait "$recorder"
	has_all_of_threads
}

@test "-p samples once each thread that is born while it attaches" {
	need_sampling
	compile churn.c churn
	in_background ./churn
	wait_until grep -q churning /proc/$!/comm
	record_waiting_threads -p $! -F 4000
	wait "$recorder"
	# Each has 3 ms of work, so 12 samples; two sets of events would give it 24.
	[ "$(json '[.rows[] | select(.symbol == "work").tid] | length' --by thread)" = 200 ]
	between 0 "$(json '[.rows[] | select(.symbol == "work" and .samples > 20)] | length' --by thread)" 1
	between 0.6e9 "$(json .quality.cpu_ns)" 0.9e9
}

@test "-p stops at --duration or on a signal, and the process runs on" {
	local target
	need_sampling
	compile split.c split
	in_background ./split 60000
	target=$!
	opsis record -p $target --duration 0.5
	between 0.5e9 "$(json .quality.wall_ns)" 1.5e9
	between 95 "$(percent_of sixty)" 100
	holds "$(opsis report)" "in process $target split"

	rm -r opsis_data
	in_background opsis record -p $target
	wait_until has_recorded
	kill -INT $!
	wait $!
	[ "$(json '.runs[0].finished')" = true ]
	kill -0 $target
}

@test "-p names a program whose file is gone" {
	need_sampling
	compile split.c split
	in_background ./split 60000
	wait_until grep -q split /proc/$!/maps
	rm split
	opsis record -e cpu-clock:u -p $! --duration 0.3
	between 95 "$(percent_of sixty)" 100
}

@test "--cgroup records its processes and no others" {
	local root group target
	need_root
	root=$(cgroup_root)
	group=$(basename "$PWD")
	[ -n "$root" ] && mkdir "$root/$group" || skip "cannot make a cgroup"
	compile threads.c threads
	compile split.c outsider
	in_background sh -c "echo \$\$ >$root/$group/cgroup.procs && exec ./threads go"
	target=$!
	wait_until is_waiting $target
	record_waiting_threads --cgroup "$group"
	./outsider 100
	wait $target
	kill "$recorder"
	wait "$recorder"
	wait_until rmdir "$root/$group"
	has_all_of_threads
	lacks "$(folded)" outsider
}

@test "-s records every process that it can see" {
	need_root
	# In a PID namespace of its own, all that it can see is this test's.
	unshare --pid --fork --mount-proc true || skip "cannot make a PID namespace"
	compile split.c split
	compile threads.c threads
	unshare --pid --fork --mount-proc sh -c './split 60000 & opsis record -e cpu-clock -s ./threads'
	between 285 "$(samples_of heavy_work)" 450
	between 100 "$(samples_of sixty)" 5000
	between 97 "$(stacks_matching '^split;_start;' --process split)" 100
	[ "$(json '.rows[].process' --by name | grep -cvx 'sh\|split\|threads\|child\|opsis.*\|signal-witness')" = 0 ]
}
