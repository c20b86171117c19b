# The recorder dies, or cannot write: the session opens, and the command is unharmed.

load common
load jit

COMMAND='echo begun; sleep 0.15; echo ended'

use_own_journals() { export OPSIS_JOURNAL_DIR=$PWD/journals; }

# What was recorded can be read, unless nothing was, and the next run can add to it.
is_sound() {
	local said
	said=$(opsis report --callgraph 2>&1) || holds "$said" 'there is no session'
	opsis record -q --append true
	opsis report --callgraph >/dev/null
}

# signalled SIGNAL SECONDS [OPTION]...: prints the command's output, and returns when it has ended.
signalled() {
	# shellcheck disable=SC2016 # For the inner shell.
	timeout 20 bash -c 'env --default-signal opsis record -q "${@:4}" sh -c "$1" 2>/dev/null &
		sleep "$3"; kill "-$2" $!; wait' - "$COMMAND" "$@" | timeout 20 cat
}

@test "SIGKILL, SIGTERM and SIGHUP at any time leave a sound session and no stopped command" {
	local options signal delay printed
	need_slow
	need_sampling
	for options in '' --markers '--rotate 0.1' '--repeat 2'; do
		for signal in KILL TERM HUP; do
			for delay in 0.002 0.02 0.1; do
				echo "$signal after $delay s with '$options'"
				rm -rf opsis_data
				# shellcheck disable=SC2086 # Several words.
				printed=$(signalled $signal $delay $options)
				[[ $signal != KILL || -z $printed || $printed == *ended ]]
				[ ! -d opsis_data ] || flock -w 20 opsis_data true
				is_sound
			done
		done
	done
}

@test "a kill or a full disk at any change to the folder loses no earlier session" {
	local fault call count
	need_slow
	need_sampling
	need_program strace
	opsis record -q true older
	opsis record -q true last
	mv opsis_data before
	for fault in signal=KILL error=ENOSPC; do
		for call in unlinkat renameat mkdirat write; do
			for count in 1 2 4; do
				echo "$fault at $call number $count"
				rm -rf opsis_data
				cp -r before opsis_data
				ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e "inject=/^${call}2?$:$fault:when=$count" \
					opsis record -q true 2>/dev/null || true
				is_sound
				holds "$(json '.runs[].subject' && json '.runs[].subject' --session-dir opsis_data/previous)" 'true last'
			done
		done
	done
}

@test "a kill between two sessions of a series leaves the last one to be read" {
	local call
	need_slow
	need_sampling
	need_program strace
	for call in symlinkat:when=1 '/^renameat2?$:when=2' mkdirat:when=3 mkdirat:when=4; do
		echo "at $call"
		rm -rf opsis_data
		run -137 strace -o /dev/null -e "inject=$call:signal=KILL" opsis record -q --rotate 0.1 sleep 0.3
		opsis report
		opsis record -q --rotate 0.1 true
	done
}

@test "killing a series of runs ends the recording, and spares the command" {
	need_sampling
	mkfifo go
	in_background opsis record --repeat 3 sh -c 'read -r _ <go; touch survived'
	wait_until opsis report
	kill -9 $!
	wait_until sh -c 'opsis report | grep "ended early"'
	echo >go
	wait_until test -e survived
}

@test "on a full disk the recording ends, keeps what was written, and spares the command" {
	need_slow
	need_root
	unshare --mount true || skip "cannot make a mount namespace"
	compile split.c split
	mkdir small
	# shellcheck disable=SC2016 # For the inner shell.
	run -125 unshare --mount sh -c 'mount -t tmpfs -o size=256k none small
		opsis record --session-dir small sh -c "./split 1200; cat /dev/zero >small/filling; ./split 2200; echo finished"
		status=$?; cp -r small opsis_data; exit $status'
	holds "$output" 'No space left on device'
	holds "$output" finished
	holds "$(opsis report --callgraph)" 'ended early'
	between 100 "$(samples_of sixty --callgraph)" 2100
}

@test "any limit on file size leaves a sound session, and spares a runtime" {
	local size
	need_slow
	build_toy
	for size in 0 100 200 300; do
		echo "size: $size"
		rm -rf opsis_data
		run -125 prlimit --fsize=$size opsis record sh -c './toy ijit patched && echo finished'
		holds "$output" 'File too large'
		holds "$output" finished
		is_sound
	done
}

@test "the next run clears what a killed recorder made Node write, once Node has ended" {
	local node
	need_slow
	need_sampling
	need_program node
	use_own_journals
	in_background opsis record node -e 'console.log(process.pid); setInterval(() => 0, 100)' >pid
	wait_until sh -c 'test -s pid && ls journals/caused-*-1'
	kill -9 $!
	node=$(cat pid)
	kill_at_end "$node"
	wait_until opsis record -q true
	[ -s "/tmp/perf-$node.map" ]
	kill -9 "$node"
	wait_until test ! -e "/proc/$node"
	echo mine >isolate-0x1-1-v8.log
	opsis record -q true
	[ ! -e "/tmp/perf-$node.map" ]
	[ "$(echo ./*v8.log)" = ./isolate-0x1-1-v8.log ]
	[ -z "$(ls journals)" ]
}

@test "a JVM outlives a recorder that dies while attaching, and the next run clears the request" {
	local java
	need_slow
	need_sampling
	need_program java
	need_program strace
	use_own_journals
	echo 'class Wait { public static void main(String[] a) throws Exception {
		System.out.println("ready"); System.in.read(); System.out.println("ended"); } }' >Wait.java
	mkfifo go
	in_background sh -c 'exec java -XX:TieredStopAtLevel=1 Wait.java <>go >out'
	java=$!
	wait_until grep -q ready out
	run -137 strace -f -o /dev/null -e inject=pidfd_send_signal:signal=KILL opsis record --duration 10 -p $java
	[ -e "/tmp/.attach_pid$java" ]
	echo >go
	wait $java
	[ "$(xargs <out)" = 'ready ended' ]
	opsis record -q true
	[ ! -e "/tmp/.attach_pid$java" ]
}

@test "the next run clears a killed recorder's folder of dumps, and no living one's" {
	need_sampling
	use_own_journals
	mkfifo go
	# shellcheck disable=SC2016 # For the inner shell.
	in_background opsis record --session-dir other --jit julia sh -c 'touch "$JITDUMPDIR/dump"; read -r _ <go'
	wait_until sh -c 'ls journals/*/dump'
	opsis record -q true
	ls journals/*/dump
	kill -9 $!
	wait $! || true
	echo >go
	opsis record -q true
	[ -z "$(ls journals)" ]
}

@test "of recorders that start together in one folder, one records and the rest run nothing" {
	local turn
	need_slow
	need_sampling
	for turn in 1 2 3 4; do
		in_background sh -c "opsis record -q sh -c 'echo >>ran; until [ -e go ]; do sleep 0.05; done' 2>said$turn"
	done
	# shellcheck disable=SC2016 # For the inner shell.
	wait_until sh -c '[ "$(cat said? | grep -c "another opsis is recording")" = 3 ] && [ -e ran ]'
	touch go
	flock -w 20 opsis_data true
	[ "$(wc -l <ran)" = 1 ]
	[ "$(json '.runs[0].finished')" = true ]
}

@test "files beside the sessions outlast every way of recording" {
	local options before
	need_slow
	need_sampling
	mkdir -p mine/images mine/samples
	for name in manifest tasks images/0 samples/x .switch latest.new current.txt; do echo "$name" >"mine/$name"; done
	before=$(cd mine && disk_state)
	for options in '' '' --append '--repeat 2' '--rotate 0.1 --keep 1' '--rotate 0.1 --keep 1'; do
		# shellcheck disable=SC2086 # Several words.
		opsis record -q --session-dir mine $options true || [[ $options == --rotate* ]]
		[ -z "$(comm -23 <(echo "$before") <(cd mine && disk_state))" ]
	done
}
