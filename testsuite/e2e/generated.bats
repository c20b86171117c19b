# Code that a toy runtime generates, with a known split of time, announced in every way.

load common
load jit

has_split() {
	between 57 "$(generated_share '^sixty$')" 63
	between 27 "$(generated_share '^thirty$')" 33
	between 7 "$(generated_share '^.unknown.$')" 13
}

is_near() { between $(($1 - 4)) "$(generated_share "$2" "${@:3}")" $(($1 + 4)); }
source_of() { json "[.rows[] | select(.symbol == \"$1\")][0] | \"\\(.file):\\(.line)\"" --debug-info --inline; }
address_of() { nm opsis_data/current/jit/*.elf | awk -v name="$1" '$3 == name { print "0x" $1; exit }'; }

@test "each way of announcing gives names, lines and whole stacks, and what is not announced stays unknown" {
	local channel
	build_toy
	for channel in ijit ijit2 ijit3 oprofile dump buffered-dump map; do
		echo "channel: $channel"
		toy $channel split
		has_split
		between 95 "$(stacks_matching '^toy;_start;.*;main;split;run(;|$)')" 100
		has_clean_images
		[ "$(find opsis_data/current/jit -type f | wc -l)" = 1 ]
		[ $channel = map ] || [ "$(source_of sixty)" = script.toy:11 ]
		[ -z "$(strays)" ]
	done
	holds "$(opsis report)" 'unnamed in [anon]: its code was generated at run time'
}

@test "an iJIT method's class is not taken for its source file" {
	need_slow
	build_toy
	TOY_HAS_NO_SOURCE=1 toy ijit split
	has_split
	lacks "$(source_of sixty)" ToyClass
}

@test "each of an iJIT runtime's modules is an image" {
	build_toy
	toy modules split
	[ "$(json '[.rows[] | select(.symbol == "method").image] | join(" ")')" = '[jit:toy:sixty] [jit:toy:thirty]' ]
	[ "$(source_of method)" = script.toy:10 ]
	has_clean_images
}

@test "a 32-bit runtime gets the 32-bit agent" {
	[ -d bin/agents/32 ] || skip "needs a compiler for 32 bits"
	build_toy -m32 bin/agents/32/libopsis-jit.a
	toy ijit split
	has_split
	[ "$(source_of sixty)" = script.toy:11 ]
	has_clean_images
	holds "$(cat readelf.out)" 'Intel 80386'
	toy ijit frames
	between 90 "$(stacks_matching ';main;frames;run;(calls;pushes|realigns)$')" 100
}

@test "two methods at one address each get their own samples" {
	need_slow
	local channel
	build_toy
	for channel in ijit oprofile dump map buffered-dump; do
		echo "channel: $channel"
		toy $channel reuse
		between 72 "$(jq -n "100 * $(samples_of first) / ($(samples_of first) + $(samples_of second))")" 78
		between 0 "$(generated_share '^.unknown.$')" 6
	done
}

@test "with quick reuse a journal stays exact, and a map loses names but gives no wrong one" {
	build_toy
	toy ijit quick_reuse
	between 72 "$(generated_share '^first$')" 78
	between 22 "$(generated_share '^second$')" 28
	toy map quick_reuse
	holds "$(opsis report)" 'unnamed in [anon:reused]: the address changed hands'
	between 10 "$(generated_share '^first$')" 78
	between 0 "$(generated_share '^second$')" 28
}

@test "code that runs after an unload is unknown" {
	local channel
	build_toy
	for channel in ijit ijit2 oprofile; do
		toy $channel unloaded
		is_near 50 '^loaded$'
		is_near 50 '^.unknown.$'
	done
}

@test "a late announcement names earlier samples of the same code, and not of other code" {
	need_slow
	local channel
	build_toy
	for channel in ijit map; do
		toy $channel replaced
		is_near 50 '^announced$'
		toy $channel late
		is_near 100 '^late$'
		between 95 "$(stacks_matching ';main;late;run(;late|;[^;]*clock_gettime.*|)$')" 100
	done
	opsis record -q --append ./toy ijit replaced
	is_near 75 '^late$'
}

@test "a forked child inherits methods, and its own do not reach its parent" {
	local channel
	build_toy
	for channel in ijit dump map; do
		toy $channel forked
		is_near 50 '^inherited$'
		is_near 25 '^of_child$'
		is_near 25 '^of_parent$'
		[ -z "$(strays)" ]
	done
}

@test "no sample is given to a method that never ran" {
	local scene
	build_toy
	for scene in 'map parent_reuses' 'ijit parent_reuses' 'buffered-dump replaced_before_fork' \
		'dump briefly_unannounced' 'ijit mapped_over' 'map briefly_unannounced' 'ijit reloaded'; do
		echo "scene: $scene"
		# shellcheck disable=SC2086 # Two words.
		toy $scene
		between 0 "$(samples_of never_run --inline)" 2
	done
}

@test "a killed runtime keeps its names, and so does a killed recorder" {
	build_toy
	run -137 toy ijit killed
	is_near 100 '^doomed$'

	export OPSIS_JOURNAL_DIR=$PWD/journals
	in_background opsis record ./toy ijit serve >pid
	wait_until grep . pid
	kill_at_end "$(cat pid)"
	wait_until sh -c 'opsis report | grep earlier'
	kill -9 $!
	is_near 100 '^earlier$'
	[ -n "$(address_of earlier)" ]
}

@test "an image has the code that ran: patched after its announcement, or updated" {
	build_toy
	toy ijit patched
	has_clean_images
	holds "$(cat objdump.out)" 'dec    %ecx'
	lacks "$(cat objdump.out)" '%edx'
	toy ijit updated
	is_near 100 '^updated$'
	[ "$(json '[.rows[] | select(.symbol == "updated")] | length')" = 1 ]
	has_clean_images
	holds "$(cat objdump.out)" 'dec    %ecx'
	holds "$(cat objdump.out)" 'dec    %edx'
}

@test "a method in two parts is one function, and is unloaded as a whole" {
	build_toy
	toy ijit in_parts
	is_near 50 '^whole$'
	is_near 25 '^intruder$'
	is_near 25 '^.unknown.$'
}

@test "inlined calls nest, whichever is announced first" {
	build_toy
	toy ijit inlined
	is_near 100 '^outer$'
	between 42 "$(generated_share '^outer$' --inline)" 58
	between 18 "$(stacks_matching ';run;outer;middle$' --inline)" 32
	between 18 "$(stacks_matching ';run;outer;middle;inner$' --inline)" 32
	[ "$(source_of inner)" = library.toy:30 ]
	has_clean_images
	[ "$(addr2line -fise opsis_data/current/jit/*.elf "$(printf %x $(($(address_of outer) + 20)))" | xargs)" = \
		'inner library.toy:30 middle library.toy:20 outer script.toy:11' ]
}

@test "stacks pass through code with no frame pointer, by its prologue or its unwind entry" {
	build_toy
	toy ijit frames
	between 44 "$(stacks_matching '^toy;_start;.*;main;frames;run;calls;pushes$')" 54
	between 44 "$(stacks_matching '^toy;_start;.*;main;frames;run;realigns$')" 54
	toy dump with_unwind_entry
	between 92 "$(stacks_matching '^toy;_start;.*;main;with_unwind_entry;run;opaque$')" 100
	has_clean_images
	holds "$(cat readelf.out)" 'pc=0000000000001000..0000000000001016'
	toy map with_unwind_entry
	between 92 "$(stacks_matching '^toy;.truncated.;opaque$')" 100
}

@test "methods are found in a memfd and over a file's own code, and without call graphs" {
	need_slow
	build_toy
	toy map split_in_memfd
	has_split
	toy ijit over_own_code
	between 92 "$(stacks_matching ';main;over_own_code;run;announced$')" 100
	opsis record -q --no-callgraph ./toy ijit split
	has_split
}

@test "-p names what a preloaded runtime compiled earlier, in a child whose parent has gone too" {
	need_slow
	local scene
	build_toy
	for scene in serve 'serve fork' serve_from_grandchild; do
		rm -f pid
		# shellcheck disable=SC2086 # Two words.
		OPSIS_JOURNAL_DIR=$PWD/journals LD_PRELOAD=$PWD/bin/agents/libopsis-ijit.so \
			in_background ./toy ijit $scene >pid
		wait_until grep . pid
		kill_at_end "$(cat pid)"
		opsis record -q -p "$(cat pid)" --duration 0.3
		is_near 100 '^earlier$'
		opsis record -q -p "$(cat pid)" --duration 0.3
		is_near 100 '^earlier$'
		kill "$(cat pid)"
	done
}

@test "a garbled journal loses only the bad record, and the quality line counts it" {
	build_toy
	OPSIS_JOURNAL_DIR=$PWD/journals INTEL_JIT_PROFILER64=$PWD/bin/agents/libopsis-ijit.so \
		in_background ./toy ijit serve >pid
	wait_until grep . pid
	printf X | dd of="$(echo journals/*)" bs=1 conv=notrunc seek="$(grep -abo second journals/* | cut -d: -f1)"
	run -0 opsis record -v -p "$(cat pid)" --duration 0.3
	holds "$output" 'is garbled'
	is_near 100 '^earlier$'
	holds "$(opsis report)" '0 lost, 1 bad JIT records'
}

@test "--verbose tells a runtime's author what was refused, and odd names stay text" {
	build_toy
	run -0 opsis record --verbose ./toy ijit mistakes
	holds "$output" 'an iJIT method has no name'
	holds "$output" "an iJIT method has the address or size 0 (id 2, name 'empty')"
	[ "$(json .quality.bad_jit_records)" = 2 ]
	holds "$(opsis report)" 'odd\x1b[31m;"name"\x0a\xff'
}

@test "a map that an older process left is passed over, and what is added to it counts" {
	build_toy
	# shellcheck disable=SC2016 # For the inner shell.
	opsis record -q sh -c 'm=/tmp/perf-$$.map; for i in $(seq 0 63); do echo "$(printf %x $((0x50000000 + i))) 1 stale"; done >$m
		sleep 0.1; ARENA=0x50000000 exec ./toy map pause_and_split'
	holds "$(strays)" /tmp/perf-
	remove_own_maps
	has_split
}

@test "a map that another user owns is not trusted, nor a link in its place" {
	need_root
	build_toy
	# shellcheck disable=SC2016 # For the inner shell.
	run -0 opsis record -v sh -c 'm=/tmp/perf-$$.map; echo "50000000 40 planted" >$m; chown nobody $m
		ARENA=0x50000000 exec ./toy ijit replaced'
	remove_own_maps
	holds "$output" 'another user owns it'
	is_near 50 '^.unknown.$'
	# shellcheck disable=SC2016
	run -0 opsis record -v sh -c 'ln -s /dev/zero /tmp/perf-$$.map; exec ./toy ijit patched'
	remove_own_maps
	holds "$output" 'it is not a regular file'
}

@test "a runtime with its own pids, /tmp and user is followed" {
	need_slow
	local channel
	need_root
	build_toy
	unshare -mpf true || skip "needs namespaces"
	mkdir -m 777 own
	cp -r toy bin own/
	for channel in ijit map dump; do
		# shellcheck disable=SC2016 # For the inner shell.
		opsis record -q unshare -mpf sh -c 'mount --bind own /tmp && cd /tmp &&
			INTEL_JIT_PROFILER64=/tmp/bin/agents/libopsis-ijit.so setpriv --reuid=nobody ./toy "$0" split' $channel
		has_split
	done
	[ -z "$(find own -name 'journal-*')" ]
}

@test "200,000 methods make one image, of those that ran" {
	build_toy
	toy ijit many 200000 64
	has_named_generated_code
	[ "$(find opsis_data/current/jit -type f | wc -l)" = 1 ]
	between 95 "$(nm opsis_data/current/jit/*.elf | wc -l)" 100
	between 1 "$(samples_of package.Class.method199999)" 10
}

@test "large methods fill several images, which read as one" {
	build_toy
	toy ijit many 100 100000
	has_named_generated_code
	[ "$(find opsis_data/current/jit -type f | wc -l)" = 3 ]
	[ "$(json '[.rows[] | select(.image == "[jit:toy]")] | length' --images)" = 1 ]
	opsis record -q true
	opsis record -q true
	[ -z "$(find opsis_data -name '*.elf')" ]
}

@test "an unprivileged user gets the same" {
	need_unprivileged_sampling
	build_toy
	unprivileged opsis record -q ./toy ijit split
	has_split
	[ -z "$(strays)" ]
}
