# Stacks that are hard to unwind.

load common

IN_WINDOW=(in_signal in_bare_signal in_vdso through_plt realigned without_return in_thread in_short_calls)
PAST_WINDOW=(deep large_frame around_large_frame on_other_stack)

check_shapes() {
	local least=$1 shape
	shift
	need_sampling
	for shape in "$@"; do
		opsis record -e cpu-clock:u ./shapes "$shape"
		has_shape "$shape" "$least"
	done
}

# How many of these are read in time depends on the machine's load. The rest must say so.
check_deep_shapes() {
	local shape
	for shape in "${PAST_WINDOW[@]}"; do
		check_shapes 60 "$shape"
		between 98 "$(stacks_matching "$(shape_pattern "$shape")|^shapes;\\[truncated\\];")" 100
		between 15 "$(json '.quality | 100 * .inferred / .stacks')" 100
	done
}

@test "gcc: signals, the vDSO, the PLT, realignment, noreturn, threads, coroutines" {
	compile shapes.c shapes
	check_shapes 98 "${IN_WINDOW[@]}" in_coroutine
}

@test "clang and lld, whose PLT has no unwind rules" {
	COMPILER=clang compile shapes.c shapes -fuse-ld=lld
	check_shapes 98 "${IN_WINDOW[@]}"
}

@test "i386" {
	need_x86
	compile shapes.c shapes -m32
	check_shapes 98 "${IN_WINDOW[@]}"
}

@test "frame pointers, with no unwind tables" {
	compile shapes.c shapes -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer
	check_shapes 98 in_signal in_bare_signal through_plt without_return in_short_calls
}

@test ".debug_frame alone, in the program and in a debug file" {
	compile shapes.c shapes -g -fno-asynchronous-unwind-tables -fno-unwind-tables
	check_shapes 98 realigned in_short_calls
	objcopy --only-keep-debug --compress-debug-sections shapes shapes.debug
	objcopy --strip-all --add-gnu-debuglink=shapes.debug shapes
	check_shapes 98 in_short_calls
}

@test "with neither tables nor frame pointers, a stack is truncated and no caller invented" {
	need_sampling
	compile shapes.c shapes -fno-asynchronous-unwind-tables -fno-unwind-tables
	opsis record -e cpu-clock:u ./shapes without_return
	between 98 "$(stacks_matching '^shapes;\[truncated\];(finish;)?leaf(;|$)')" 100
	holds "$(opsis report)" -fasynchronous-unwind-tables
}

@test "a caller that sets no frame pointer does not hide its own caller" {
	need_sampling
	need_x86
	compile frameless.c frameless -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -Wl,--no-eh-frame-hdr
	objcopy --remove-section .eh_frame frameless
	opsis record -e cpu-clock:u ./frameless
	between 80 "$(stacks_matching '(truncated.|outer);frameless;leaf$')" 100
	between 0 "$(stacks_matching 'main;frameless')" 0
}

@test "stripped assembly has its callers, and not the name of the label before it" {
	need_sampling
	need_x86
	compile assembly.c assembly -rdynamic
	opsis record -e cpu-clock:u ./assembly
	between 95 "$(stacks_matching '^assembly;_start;.*;main;outer;inner$')" 100
	local option
	for option in --discard-all --strip-all; do
		strip $option assembly
		opsis record -e cpu-clock:u ./assembly
		between 95 "$(stacks_matching '^assembly;_start;.*;main;\[unknown\];\[unknown\]$')" 100
	done
}

@test "a frame pointer that was never set does not make a short stack whole" {
	need_sampling
	need_x86
	local bare=(-static -nostdlib -fno-asynchronous-unwind-tables -fno-stack-protector)
	compile bare.c bare "${bare[@]}"
	opsis record -e cpu-clock:u ./bare
	between 95 "$(stacks_matching '^bare;(\[truncated\]|_start;run);outer;inner$')" 100
	compile bare.c bare "${bare[@]}" -fno-omit-frame-pointer
	opsis record -e cpu-clock:u ./bare
	between 95 "$(stacks_matching '^bare;_start;run;outer;inner$')" 100
}

@test "stacks past 64 KB" {
	compile shapes.c shapes
	check_deep_shapes
	check_shapes 60 deep
	[ "$(folded | awk '/;main;deep;.*;leaf / { print gsub(/;recurse/, "") }' | sort -u)" = 3001 ]
}

@test "stacks past 64 KB: i386" {
	need_slow
	need_x86
	compile shapes.c shapes -m32
	check_deep_shapes
}

@test "two callers of one deep stack, at the same addresses, never get each other's samples" {
	local turns
	need_sampling
	compile two_callers.c two_callers
	for turns in "200000 200000 3000" "200000 200000 3000 unique" "3000000 3000000 3000 unique" \
		"300000000 300000000 3000" "50000 3000000 1000" "300000 -2000 3000" "100000 100000 3000 varying"; do
		echo "turns: $turns"
		# shellcheck disable=SC2086 # Several arguments.
		opsis record -e cpu-clock:u ./two_callers $turns
		between 30 "$(stacks_matching 'recurse;leaf_[ab]$')" 100
		between 0 "$(stacks_matching 'caller_a;.*leaf_b|caller_b;.*leaf_a')" 0
	done
}

@test "the dynamic linker's stacks are whole" {
	need_sampling
	opsis record -e page-faults:1:0:0:1 true
	between 10 "$(json .quality.samples --image 'ld-*')" 1000
	between 90 "$(percent_whole)" 100
}

@test "kernel frames lie over the user's, by name" {
	need_root
	grep -qv '^0\+ ' <(head -n 1000 /proc/kallsyms) || skip "kallsyms hides its addresses"
	opsis record dd if=/dev/urandom of=/dev/null bs=1M count=150
	between 80 "$(stacks_matching '^dd;.*__libc_start_main.*;read;.*;vfs_read;')" 100
	between 80 "$(json '.rows[] | select(.image == "[kernel]").percent' --images)" 100
}

@test "--no-callgraph keeps the functions, and says that there are no callers" {
	need_sampling
	compile split.c split
	opsis record --no-callgraph ./split 600
	is_split_60_30_10
	holds "$(folded)" 'split;sixty '
	holds "$(opsis report --callgraph)" 'recorded with --no-callgraph'
	opsis record --append ./split 600
	between 40 "$(percent_whole)" 60
	between 40 "$(stacks_matching '^split;\[truncated\];')" 60
}

@test "wrong or missing rules in assembly give no false root, and skip no caller" {
	local kind
	need_sampling
	need_x86
	compile misleading.c misleading -fno-omit-frame-pointer
	for kind in zero pointer; do
		opsis record -e cpu-clock:u ./misleading $kind
		between 95 "$(stacks_matching '^misleading;\[truncated\];pushes$')" 100
	done
	opsis record -e cpu-clock:u ./misleading frameless
	between 95 "$(stacks_matching '(;\[truncated\]|;main;middle);frameless$')" 100
	opsis record -e cpu-clock:u ./misleading red
	between 90 "$(stacks_matching '^misleading;\[truncated\];red_caller;red_leaf$')" 100
	holds "$(opsis report | tr -s ' \n' ' ')" 'in the red zone'
}

@test "a caller that reaches a large frame by a tail call still makes it ambiguous" {
	need_sampling
	compile tail_callers.c tail_callers -foptimize-sibling-calls
	opsis record -e cpu-clock:u ./tail_callers
	between 90 "$(stacks_matching 'large_frame;leaf_[ab]$')" 100
	between 0 "$(stacks_matching 'caller_a;.*leaf_b|caller_b;.*leaf_a')" 0
}
