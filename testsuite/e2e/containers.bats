# Programs in other mount, PID and user namespaces and in chroots, from outside and from inside.
# shellcheck disable=SC2016 # Single quotes are for inner shells.

load common
load jit

need_namespaces() {
	need_root
	unshare -mpf true || skip "needs mount and PID namespaces"
}

need_user_namespaces() {
	need_unprivileged_sampling
	unprivileged unshare -Urmpf --mount-proc true || skip "needs user namespaces"
}

# Makes the root folder "box", and "./enter UNSHARE_FLAGS COMMAND...", which runs a command in it.
# Its /tmp is a link that leads to "box/beyond" for the command, and to "beyond" from outside.
make_box() {
	mkdir -p box/{usr,proc,sys,dev}
	mkdir -m 777 box/app box/beyond beyond
	ln -s ../beyond box/tmp
	ln -s usr/{bin,lib,lib64} box/
	cp -r bin box/app/
	cat >enter <<-'END'
		#!/bin/sh
		flags=$1 && shift
		exec unshare "$flags" sh -ec 'for each in usr sys dev; do mount --rbind /$each box/$each; done
			mount -t proc proc box/proc; exec chroot box env -C /app "$@"' - "$@"
	END
	chmod +x enter
}

is_mostly() { between 60 "$(percent_of "$1" --process "$2")" 100; }
has_no_function() { lacks "$(folded)" "$1"; }
has_jit_names() { between 50 "$(generated_share '^sixty$')" 70; }

@test "a program in another mount namespace is never named from the host's file at its path" {
	need_namespaces
	compile named.c inner -DNAME=inside -g
	compile named.c app -DNAME=on_the_host -g
	opsis record -q unshare -m sh -c 'mount --bind inner app && exec ./app 150'
	is_mostly inside app
	has_no_function on_the_host

	echo "its lines outlast the container"
	rm inner
	holds "$(json '.rows[0].file' --debug-info)" named.c
}

@test "with no build id, a host's file with the same path and inode number is not taken for it" {
	need_slow
	need_namespaces
	compile named.c inner -DNAME=inside -Wl,--build-id=none
	compile named.c outer -DNAME=on_the_host -Wl,--build-id=none
	mkdir place
	# The recorder is stopped until the program and its mount have gone.
	unshare -m sh -ec 'mount -t tmpfs none place; cp outer place/app
		opsis record -q sh -ec "kill -STOP \$PPID; trap \"kill -CONT \$PPID\" EXIT
			unshare -m sh -ec \"mount -t tmpfs none place; cp inner place/app; place/app 40\""'
	between 20 "$(json '[.rows[].samples] | add' --process app)" 100
	has_no_function on_the_host
}

@test "a file system can be unmounted soon after a program whose lines were kept" {
	need_slow
	need_namespaces
	compile named.c app -g
	mkdir place
	opsis record -q unshare -m sh -ec 'mount -t tmpfs none place; cp app place; place/app 150; sleep 0.3; umount place'
	holds "$(json '.rows[0].file' --debug-info)" named.c
}

@test "a stripped program is named from the debug file in its own root" {
	need_slow
	need_namespaces
	make_box
	compile named.c box/app/app -DNAME=inside -g
	mkdir box/debug
	objcopy --only-keep-debug box/app/app box/debug/app.debug
	ln -s /debug/app.debug box/app/
	objcopy --strip-all --add-gnu-debuglink=box/debug/app.debug box/app/app
	opsis record -q ./enter -mpf ./app 400
	rm -r box
	is_mostly inside app
}

# follows_every_channel UNSHARE_FLAGS [WRAPPER]
follows_every_channel() {
	local channel
	build_toy
	make_box
	cp toy box/app/
	for channel in ijit map dump; do
		echo "channel: $channel"
		${2:-} opsis record -q ./enter "$1" env INTEL_JIT_PROFILER64=/app/bin/agents/libopsis-ijit.so ./toy $channel split
		has_jit_names
	done
	[ -z "$(find box -name 'journal-*')" ]
}

@test "journals, maps and dumps are found by inner pid, and links stay inside the root" {
	need_slow
	need_namespaces
	follows_every_channel -mpf
}

@test "an ordinary user records a rootless container from outside" {
	need_slow
	need_user_namespaces
	follows_every_channel -Urmpf unprivileged
}

@test "a map of the host's, where a container's link leads, is not read" {
	need_slow
	need_namespaces
	need_x86
	make_box
	compile claims.c box/app/claims
	echo "50000000 40 on_the_host" >beyond/perf-1.map
	opsis record -q ./enter -mpf ./claims map inside
	has_no_function on_the_host
	is_mostly inside claims
}

@test "-p attaches to a container that is already running" {
	need_slow
	need_namespaces
	local channel pid
	build_toy
	make_box
	cp toy box/app/
	for channel in ijit map dump; do
		echo "channel: $channel"
		rm -f ready box/beyond/perf-* box/app/jit-*
		in_background ./enter -mpf env INTEL_JIT_PROFILER64=/app/bin/agents/libopsis-ijit.so ./toy $channel serve >ready
		wait_until grep . ready
		pid=$(pgrep -x toy -P $!)
		kill_at_end "$pid"
		opsis record -q -p "$pid" --duration 0.4
		kill -9 "$pid"
		between 99 "$(generated_share '^earlier$')" 100
		between 95 "$(stacks_matching '^toy;_start;.*;main;')" 100
	done
}

@test "opsis records inside a container, as its root and in a rootless one" {
	need_slow
	need_namespaces
	need_user_namespaces
	build_toy
	make_box
	cp toy box/app/
	ln -s box/app/opsis_data .
	./enter -mpf bin/opsis record -q ./toy ijit split
	has_jit_names
	rm -r box/app/opsis_data
	unprivileged ./enter -Urmpf bin/opsis record -q ./toy map split
	has_jit_names
	[ "$(paranoia)" -lt 1 ] || {
		run -125 unprivileged ./enter -Urmpf bin/opsis record -s true
		holds "$output" perf_event_paranoid
	}
}

@test "a /proc that is missing, or numbers other processes, is refused" {
	need_slow
	need_namespaces
	# LeakSanitizer needs its own /proc too.
	ASAN_OPTIONS=detect_leaks=0 run -125 unshare -pf opsis record touch ran
	holds "$output" 'is that of another PID namespace'
	[ ! -e ran ]
	[ ! -e opsis_data ]
}

@test "a seccomp filter is named, whatever it does to the call" {
	need_slow
	local verdict
	for verdict in '(SECCOMP_RET_ERRNO|ENOSYS)' SECCOMP_RET_KILL_PROCESS; do
		compile without_perf.c without_perf "-DVERDICT=$verdict"
		run -125 ./without_perf opsis record touch ran
		holds "$output" 'a seccomp filter forbids'
		run -125 ./without_perf opsis count touch ran
		holds "$output" 'a seccomp filter forbids'
		[ ! -e ran ]
	done
}

@test "a program under such a filter is recorded from outside" {
	need_slow
	need_sampling
	compile without_perf.c without_perf -DVERDICT=SECCOMP_RET_KILL_PROCESS
	compile named.c app
	opsis record -q ./without_perf ./app
	is_mostly work app
}

@test "an ordinary user gets whole stacks with no kernel frame, and is told so" {
	need_slow
	[ "$(paranoia)" = 2 ] || skip "needs kernel.perf_event_paranoid=2"
	compile named.c app
	unprivileged opsis record -q sh -c './app 200; dd if=/dev/urandom of=/dev/null bs=1M count=80 2>/dev/null'
	between 99 "$(stacks_matching '^app;_start;' --process app)" 100
	lacks "$(opsis report --images --format csv 2>&1)" '[kernel]'
	holds "$(opsis report)" 'was in the kernel, which takes privilege'
}

@test "a kernel whose symbols are all at address 0 gives no names" {
	need_slow
	need_namespaces
	sed 's/^[0-9a-f]*/0000000000000000/' /proc/kallsyms >hidden
	unshare -m sh -c 'mount --bind hidden /proc/kallsyms &&
		exec opsis record -q dd if=/dev/urandom of=/dev/null bs=1M count=40'
	between 80 "$(json '[.rows[] | select(.image == "[kernel]").percent] | add')" 100
	[ "$(json '[.rows[] | select(.image == "[kernel]").symbol] | unique[]')" = '[unknown]' ]
	holds "$(opsis report)" kptr_restrict
}

@test "a setuid child keeps its privilege; the gap is told of, and root can attach to it" {
	need_slow
	need_root
	need_unprivileged_sampling
	compile named.c app
	cp "$(command -v id)" id
	chown daemon app id
	chmod 4755 app id
	[ "$(unprivileged ./id -un)" = daemon ] || skip "needs a file system that honours setuid"
	run -0 --separate-stderr unprivileged opsis record -q sh -c './id -un; ./app 300'
	[ "$output" = daemon ]
	holds "$(opsis report 2>&1)" 'perhaps in a setuid program'
	has_no_function work
	in_background setpriv --reuid=nobody ./app 60000
	wait_until pgrep -x app -P "$BASHPID"
	opsis record -q -p $! --duration 0.3
	is_mostly work app
}
