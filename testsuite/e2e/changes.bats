# Files, libraries and pids that change under a recording: right names or none.

load common
load embedded

# Two programs with the same layout, whose time is in `one` and in `two`. Without -g, GNU ld would
# give them one build id.
build_twins() {
	need_sampling
	compile turnover.c one -g -DWORK=one "$@"
	compile turnover.c two -g -DWORK=two "$@"
}

has_100_of_each() {
	between 85 "$(samples_of one)" 125
	between 85 "$(samples_of two)" 125
}

# With one size and one mtime, as some builds give all their files.
build_undated_twins() {
	build_twins "-Wl,--build-id=$1"
	touch -d @1 one two
}

# Runs ./app while the recorder is stopped, and then the command, before the recorder sees either.
record_late() {
	# shellcheck disable=SC2016 # For the inner shell.
	opsis record -q -F 200 sh -c 'kill -STOP $PPID; ./app work; '"$1"'; kill -CONT $PPID'
	between 15 "$(json .quality.samples)" 100
}

# Records with perf, on one CPU and with a ring of one page.
import_with_loss() {
	need_program perf
	taskset -c "$(awk '{ print $39 }' /proc/self/stat)" \
		perf record -q --no-bpf-event -N -m 1 -e cpu-clock:u -F 2000 -o perf.data "$@"
	opsis import perf.data
	between 1 "$(json .quality.lost)" 1e6
}

@test "an exec from a second thread ends the old program's names" {
	build_twins -no-pie
	opsis record -q ./one exec_from_thread ./two work
	has_100_of_each
	[ "$(samples_of two --process one) $(samples_of one --process two)" = '0 0' ]
	between 85 "$(stacks_matching '^(one;_start;.*;one|two;_start;.*;two)(;|$)')" 100
}

@test "a pid that is used again has no names from its first owner" {
	need_slow
	need_root
	unshare --pid --fork --mount-proc true || skip "cannot make a PID namespace"
	build_twins -no-pie
	unshare --pid --fork --mount-proc opsis record -q ./one reuse_pid ./two work
	has_100_of_each
	[ "$(json '[.rows[] | select(.symbol == "one" or .symbol == "two").pid] | join(" ")' --by process)" = '5000 5000' ]
}

@test "a program that is replaced, rebuilt in place or deleted between two runs keeps its names" {
	local id change
	need_slow
	for id in sha1 none; do
		build_twins -Wl,--build-id=$id
		for change in 'cp two new; mv new app' 'cat two >app' 'rm app; cp two app'; do
			echo "build id $id: $change"
			cp one app
			opsis record -q -e cpu-clock:u sh -c "./app work; sleep 0.2; $change; ./app work; sleep 0.1; rm app"
			has_100_of_each
		done
	done
}

@test "a program that changes before the recorder has seen it gets no other's names" {
	local id change
	need_slow
	for id in sha1 none; do
		build_undated_twins $id
		for change in 'cp -p two new; mv new app' 'cp -p two app' 'rm app; cp -p two app' 'rm app' ': >app'; do
			echo "build id $id: $change"
			cp -p one app
			record_late "$change"
			[ "$(samples_of two)" = 0 ]
			between 15 "$(samples_of '[unknown]')" 100
			holds "$(opsis report)" 'unnamed in app: '
		done
	done
}

@test "a program that is rewritten before its names are read gets none, and is not kept" {
	local id ending
	need_slow
	for id in sha1 none; do
		build_undated_twins $id
		for ending in 'cp -p two app' 'cat two >app; rm app'; do
			echo "build id $id: $ending"
			cp -p one app
			# shellcheck disable=SC2016 # For the inner shell.
			opsis record -q -e cpu-clock:u sh -c 'reader=$(pgrep -P $PPID -x opsis-symbols); kill -STOP $reader
				./app work; sleep 0.1; '"$ending"'; kill -CONT $reader; sleep 0.1'
			[ "$(samples_of two)" = 0 ]
			holds "$(opsis report)" 'unnamed in app: the file was '
			[ -z "$(find opsis_data/current -name '*.elf')" ]
		done
	done
}

@test "an image in protected memory that is replaced at once does not get its successor's names" {
	need_slow
	need_sampling
	payload first
	payload later
	compile private_loader.c loader
	# shellcheck disable=SC2046 # Many words.
	PAYLOAD_MILLISECONDS=1 opsis record -q ./loader with_idle_successor $(yes first.so:later.so | head -n 60)
	between 30 "$(json .quality.samples)" 1e6
	lacks "$(folded)" later_
}

@test "after perf has lost records, a library that may have been replaced has no names" {
	need_slow
	build_twins
	compile plugin.c first.so -shared -fPIC -DPREFIX=first
	compile plugin.c later.so -shared -fPIC -DPREFIX=later
	import_with_loss ./one load_unseen ./first.so ./later.so
	# The first fills the ring before it gets to this function.
	[ "$(samples_of first_hidden)" = 0 ]
	holds "$(opsis report)" 'unnamed in first.so: perf lost records'
	between 50 "$(samples_of one)" 250
}

@test "after perf has lost records, a program at fixed addresses has names only if it is still there" {
	need_slow
	build_twins -no-pie -fno-omit-frame-pointer
	import_with_loss -g ./one exec_unseen ./two resume
	between 0 "$(samples_of one)" 110
	between 200 "$(samples_of '[unknown]')" 1e6
	compile plugin.c first.so -shared -fPIC
	import_with_loss -g ./one load_unseen ./first.so ./first.so
	between 50 "$(samples_of one)" 250
}
