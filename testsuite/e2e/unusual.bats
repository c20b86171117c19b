# Rarer situations that profilers are known to get wrong. README.md lists them with the rest.

load common
load jit

@test "an IFUNC's choice has its own name, and stacks pass vfork, with no .eh_frame_hdr" {
	need_sampling
	compile unusual.c unusual -Wl,--no-eh-frame-hdr
	lacks "$(readelf -l unusual)" GNU_EH_FRAME
	opsis record -q -e cpu-clock ./unusual
	between 85 "$(samples_of chosen)" 125
	[ "$(folded | grep ';chosen' | grep -cvE ';_start;.*;main;chosen')" = 0 ]
	is_root || skip "time in vfork is the kernel's, which needs root"
	opsis record -q -e context-switches:1 ./unusual
	between 5 "$(stacks_matching vfork)" 100
	[ "$(folded | grep -E ';_*vfork' | grep -cvE ';_start;.*;main;forking;_*vfork')" = 0 ]
}

@test "without its .dwo file a program keeps its functions and lines" {
	need_slow
	need_sampling
	compile split.c split -g -gsplit-dwarf
	rm ./*.dwo
	opsis record -q ./split 200
	between 50 "$(percent_of sixty --debug-info --inline)" 70
	holds "$(json '.rows[0].file' --debug-info)" split.c
}

@test "damaged symbol, unwind and debug sections cost only what they hold" {
	local section offset size
	need_slow
	need_sampling
	compile split.c whole -g
	for section in .symtab .eh_frame .debug_info .debug_line; do
		echo "section: $section"
		read -r offset size < <(readelf -SW whole | sed -n "s/.* \\$section  *[A-Z_0-9]*  *[0-9a-f]* //p" | cut -d ' ' -f 1,2)
		cp whole split
		tr '\0' '\377' </dev/zero | dd of=split bs=1 seek=$((0x$offset)) count=$((0x$size)) conv=notrunc status=none
		opsis record -q ./split 100
		between 85 "$(json '[.rows[].samples] | add' --debug-info --inline)" 150
		[ $section = .symtab ] || between 45 "$(percent_of sixty --debug-info)" 70
	done
}

@test "a low limit on descriptors is raised for the recorder alone, or else named" {
	need_slow
	need_sampling
	compile threads.c threads
	in_background ./threads go
	wait_until grep -qx "Threads:.3" /proc/$!/status
	[ "$(prlimit --nofile=12: opsis record -q sh -c 'ulimit -n')" = 12 ]
	prlimit --nofile=12: opsis record -q --duration 0.1 -p $!
	run -125 prlimit --nofile=12 opsis record -q --duration 0.1 -p $!
	holds "$output" 'ulimit -n'
}

@test "the methods of classes that a JVM has unloaded keep their names" {
	need_slow
	need_sampling
	need_program javac
	javac -J-XX:TieredStopAtLevel=1 -d . "$WORKLOADS/Unloader.java"
	run -0 opsis record -q java -Xlog:class+unload Unloader
	holds "$output" 'unloading class Unloader'
	between 100 "$(json '[.rows[] | select(.symbol | test("Brief.*applyAsLong")).samples] | add')" 1e9
	between 0 "$(generated_share '^.unknown.$')" 5
}
