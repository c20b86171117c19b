#!/usr/bin/env bats
# Naming a session of a stripped program afterwards.
# shellcheck disable=SC2154 # sharing.bash sets $made, and bats $stderr.

load common
load sharing
load terminal

@test "with no debug file, a report says where it looked; a wrong one gives no names" {
	take_session
	mkdir wrong
	compile split.c other -g
	id=$(build_id "$made/app")
	install -D other "wrong/.build-id/${id:0:2}/${id:2}.debug"
	run -0 opsis report --debug-info --debug-dir wrong
	holds "$output" "unnamed in app: it is stripped, and no debug file with build id $id is beside it or in wrong, /usr/lib/debug"
	holds "$output" 'app has no lines or inlined calls: it has no debug information'
	lacks "$output" sixty
	lacks "$output" 'record again'
}

@test "--debug-dir takes a .build-id tree, any folder, or one file, and changes no session" {
	take_session
	in_build_id_tree "$made/app.debug" tree
	install -D "$made/whole" 'builds/release 7/renamed'
	mkfifo builds/pipe
	before=$(disk_state)
	for place in tree builds "$made/app.debug"; do
		is_fully_named --debug-dir "$place"
	done
	lacks "$(opsis report --debug-dir builds,tree)" unnamed
	holds "$(opsis diff --format csv --debug-dir tree opsis_data opsis_data)" geometry::outer
	[ "$(disk_state)" = "$before" ]
}

@test "--root and --image-path find debug files and unstripped programs" {
	take_session
	in_build_id_tree "$made/app.debug" sysroot/usr/lib/debug
	is_fully_named --root sysroot
	install -D "$made/whole" "other$made/app"
	is_fully_named --root other
	install -D "$made/whole" programs/deep/app
	is_fully_named --image-path programs
}

@test "a debug file that comes after the recording needs no option, even with no build id" {
	need_slow
	need_sampling
	compile split.c split -g -Wl,--build-id=none
	mkdir later
	objcopy --only-keep-debug split later/split.debug
	objcopy --strip-all --add-gnu-debuglink=later/split.debug split
	opsis record -F 5000 ./split 30
	[ "$(samples_of sixty)" = 0 ]
	between 30 "$(percent_of sixty --debug-dir later)" 90
	mv later .debug
	between 30 "$(percent_of sixty)" 90
	echo >>.debug/split.debug
	[ "$(samples_of sixty)" = 0 ]
}

@test "--source-map moves sources for reports and annotate" {
	take_session
	set -- --debug-dir "$made/whole"
	holds "$(opsis annotate "$@" 2>&1)" 'there is no /built/here/inlined.cc'
	holds "$(opsis annotate "$@" --source-map "/built/here/=$made/src")" '// the hot line'
	holds "$(hottest_place "$@" --source-map /built/here=/b --source-map /built=/a)" ' /b/inlined.cc:9'
	holds "$(hottest_place "$@" --source-map /built/he=/b)" ' /built/here/inlined.cc:9'
}

@test "top takes an archive, --debug-dir and --source-map, with ~ for the home folder" {
	grep -q 'define HAVE_NCURSESW' "$OPSIS_BUILD/config.h" || skip "needs ncursesw"
	take_session
	opsis archive -o all.zip
	rm -r opsis_data
	type_in_terminal "HOME=$made opsis top --session-dir all.zip --debug-dir=~/app.debug --source-map /built/here=~/src"
	wait_until shows geometry::outer
	terminal send-keys a n
	wait_until shows '// the'
}

@test "bad values of --debug-dir and --source-map are refused" {
	run -2 opsis report --source-map /only
	holds "$output" 'takes FROM=TO'
	run -1 opsis report --debug-dir absent
	holds "$output" 'absent: No such file'
}

@test "what dwz shared is found by build id, and never taken from another build" {
	need_slow
	need_program dwz
	take_session
	mkdir debug
	cp "$made/app.debug" debug/one
	cp "$made/app.debug" two
	dwz -m shared -M "$PWD/named" debug/one two
	cp two named
	holds "$(opsis report --inline --debug-dir debug)" 'part of its debug information'
	mv shared debug/
	is_fully_named --debug-dir debug
	opsis archive -o all.zip --debug-dir debug
	rm -r debug
	is_fully_named --session-dir all.zip
}

# It listens on every address, so it gets a network with only a loopback, which opsis then joins.
start_debuginfod() {
	in_background unshare --net sh -c "ip link set lo up && exec debuginfod -d :memory: -c 1 -F $1" 2>server.log
	beside_server=(nsenter --target $! --net)
	opsis() { "${beside_server[@]}" opsis "$@"; }
	wait_until grep -q 'started.*http server' server.log
	export DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
	wait_until "${beside_server[@]}" python3 -c 'import sys, urllib.request; urllib.request.urlopen(sys.argv[1])' \
		"$DEBUGINFOD_URLS/buildid/$(build_id "$1/split")/debuginfo"
}

@test "debuginfod gives names, code and sources when it is set, and is never asked by record" {
	need_slow
	unshare --net true || skip "needs to make a network namespace"
	need_program debuginfod
	unset DEBUGINFOD_URLS
	mkdir served
	compile split.c served/split -g
	strip served/split -o split
	start_debuginfod served

	opsis record -F 5000 ./split 50
	rm split
	[ "$(DEBUGINFOD_URLS='' samples_of sixty)" = 0 ]
	[ ! -e cache ]
	run -0 --separate-stderr opsis report
	holds "$stderr" 'asking debuginfod for the debug file of split'
	holds "$output" sixty
	lacks "$(opsis report 2>&1)" 'debug file of split'
	holds "$(opsis annotate --assembly sixty)" 'sixty'
	[ -f "cache/$(build_id served/split)/executable" ]
	holds "$(opsis annotate --source sixty --source-map "$WORKLOADS=/absent" 2>&1)" "asking debuginfod for $WORKLOADS/split.c"
	holds "$(opsis annotate --source sixty --source-map "$WORKLOADS=/absent")" 'sixty('

	rm -r cache
	DEBUGINFOD_URLS=http://127.0.0.1:8003 run -0 opsis report
	holds "$output" '/usr/lib/debug, debuginfod ('
}

@test "a program that was missing at an import is named once it is found" {
	need_slow
	need_sampling
	need_program perf
	mkdir found
	compile split.c found/whole -g
	strip found/whole -o split
	HOME=$PWD perf record -q -e cpu-clock:u --buildid-mmap ./split 100
	rm split
	opsis import perf.data
	[ "$(samples_of sixty)" = 0 ]
	between 40 "$(percent_of sixty --debug-dir found)" 80
	holds "$(json '.rows[0].file' --debug-info --debug-dir found)" split.c
}
