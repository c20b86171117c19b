# The command's streams, descriptors, signals and status are its own.

load common

@test "stdin, stdout and stderr pass untouched" {
	need_sampling
	head -c 300000 /dev/urandom >in
	opsis record -q sh -c 'cat; echo oops >&2' <in >out 2>err
	cmp in out
	[ "$(cat err)" = oops ]
}

@test "descriptors, signal settings, limits and environment are as without opsis" {
	local probe
	need_sampling
	for probe in 'ls /proc/self/fd' 'grep ^Sig[BI] /proc/self/status' 'cat /proc/self/limits /proc/self/timerslack_ns' 'env -u _'; do
		# shellcheck disable=SC2016 # For the inner shell.
		local setting='ulimit -Sn 500; exec 7</dev/null <&-; exec env --ignore-signal=CHLD,HUP --block-signal=USR2 "$@"'
		set -f
		# shellcheck disable=SC2086 # Several words.
		bash -c "$setting" - $probe >alone
		# shellcheck disable=SC2086
		bash -c "$setting" - opsis record -q --no-jit $probe >recorded
		diff alone recorded
		set +f
	done
}

@test "the exit status is the command's, or 128 and its signal" {
	need_sampling
	run -7 opsis record sh -c 'exit 7'
	[ "$(json '.runs[0].exit_status')" = 7 ]
	run -137 opsis record sh -c 'kill -9 $$'
	holds "$output" 'ended by signal: Killed'
	run -3 env --ignore-signal=CHLD opsis record sh -c 'exit 3'
}

@test "options after the command are the command's" {
	need_sampling
	[ "$(opsis record printf '%s ' -F --help -- -s)" = '-F --help -- -s ' ]
	[ "$(json '.runs[0].subject')" = "printf '%s ' -F --help -- -s" ]
}

@test "a command that cannot start leaves the earlier sessions as they were" {
	local before
	need_sampling
	run -127 opsis record ./absent
	[ ! -e opsis_data ]
	opsis record true
	opsis record true
	touch not-executable
	before=$(disk_state)
	run -127 opsis record absent
	[ "${#lines[@]}" = 1 ]
	run -126 opsis record --append ./not-executable
	[ "$(disk_state)" = "$before" ]
}

@test "SIGINT reaches the command once, whether sent to opsis or to the group" {
	local sign status
	need_sampling
	compile signals.c signals
	for sign in '' -; do
		in_background setsid env --default-signal=INT opsis record ./signals >out
		wait_until grep -q ready out
		kill -INT -- "$sign$!"
		wait $! || status=$?
		[ "$status" = 9 ]
		holds "$(cat out)" 'interrupts: 1'
	done
}

@test "SIGTERM and SIGHUP are passed on, and the session is closed whole" {
	local signal status
	need_sampling
	for signal in 15 1; do
		rm -rf opsis_data
		in_background env --default-signal=HUP opsis record sleep 60
		wait_until opsis report
		kill -$signal $!
		wait $! || status=$?
		[ "$status" = $((128 + signal)) ]
		[ "$(json '.runs[0].finished')" = true ]
	done
}

@test "--duration ends the recording, and the command runs on" {
	need_sampling
	compile split.c split
	run -5 opsis record --duration 0.2 sh -c './split 2000; echo finished; exit 5'
	holds "$output" finished
	between 0.2e9 "$(json .quality.wall_ns)" 1e9
	between 0.02e9 "$(json .quality.cpu_ns)" 1e9
}

@test "a program that has ended can have its file system unmounted, and run again" {
	need_root
	unshare --mount true || skip "cannot make a mount namespace"
	compile split.c split
	mkdir small
	# shellcheck disable=SC2016 # For the inner shell.
	opsis record unshare --mount sh -ec 'for turn in 1 2; do
		mount -t tmpfs none small; cp split small; small/split 300; sleep 0.2; umount small; done'
	is_split_60_30_10 --process split
	between 99 "$(stacks_matching ';_start;.*;main;' --image split)" 100
}

@test "CPU time includes children that the command does not wait for" {
	need_sampling
	compile split.c split
	opsis record sh -c '(./split 300 && touch finished &); until [ -e finished ]; do sleep 0.1; done'
	between 0.29e9 "$(json .quality.cpu_ns)" 0.6e9
	lacks "$(opsis report)" "left tasks"
	opsis record sh -c 'sleep 0.5 &'
	holds "$(opsis report)" "left tasks running"
}

@test "when the command closes a pipe, the other end sees it at once" {
	need_sampling
	# shellcheck disable=SC2016 # For the inner shell.
	opsis record sh -c 'exec >&-; for _ in $(seq 500); do [ -e seen ] && exec touch finished; sleep 0.02; done' |
		{ cat && touch seen; }
	[ -e finished ]
}
