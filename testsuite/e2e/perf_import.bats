# Importing the samples of a perf.data. Real perf makes the files, and its report is the truth.

load common

perf_record() { perf record -q --no-bpf-event "$@"; }

setup_file() {
	need_program perf
	need_sampling
	export SHARED=$BATS_FILE_TMPDIR HOME=$BATS_FILE_TMPDIR
	cd "$SHARED" || return
	compile split.c split -fno-omit-frame-pointer
	# Much of perf's time is waiting, so they overlap.
	# On one CPU, so that the mappings come before any cut.
	taskset -c "$(awk '{ print $39 }' /proc/self/stat)" \
		perf record -q --no-bpf-event --user-callchains -g -o chains.data ./split 60 &
	perf_record -e cpu-clock:u,page-faults/period=1/u -o events.data ./split 60 &
	perf_record -e cpu-clock:u --call-graph dwarf,2048 -z -o packed.data ./split 60 &
	perf_record -e cpu-clock:u --call-graph dwarf,2048 -o - ./split 60 >piped.data
	wait
}

# "SYMBOL SAMPLES" for each function that matches the pattern.
ours() {
	opsis report --format json "${@:2}" 2>/dev/null |
		jq -r --arg image "$1" '.rows[] | select(.image | test($image)) | "\(.symbol) \(.samples)"' | sort
}

perfs() {
	perf report --stdio -q --no-children -g none -F sample,dso,sym -t '|' -i "$2" 2>/dev/null |
		awk -F ' *[|] *' -v image="$1" '$2 ~ image { print substr($3, 5), $1 + 0 }' | tr -s ' ' | sort
}

has_counts_of_perf() {
	between 100 "$(samples_of sixty)" 1000
	# perf may charge a PLT stub to _init, which lies before it.
	diff <(ours split | grep -v -e @plt -e '^_init ') <(perfs split "$1" | grep -v -e @plt -e '^_init ')
}

@test "frame-pointer chains have perf's counts, and do not pass for whole" {
	opsis import "$SHARED/chains.data"
	has_counts_of_perf "$SHARED/chains.data"
	between 50 "$(stacks_matching '^split;(\[truncated\]|_start);(.*;)?main;sixty(;|$)')" 65
	between 0 "$(stacks_matching '^split;main')" 0
}

@test "DWARF samples, compressed or piped, have perf's counts and whole stacks" {
	opsis import "$SHARED/packed.data"
	has_counts_of_perf "$SHARED/packed.data"
	between 50 "$(stacks_matching '^split;_start;.*;main;sixty(;|$)')" 65
	opsis import "$SHARED/piped.data"
	has_counts_of_perf "$SHARED/piped.data"
	between 95 "$(percent_whole)" 100
}

@test "a clock's samples with no period get their weight from the frequency" {
	need_slow
	perf_record -e cpu-clock:u --no-period -F 500 -o bare.data "$SHARED/split" 60
	opsis import bare.data
	[ "$(json '.rows[0] | .self_weight // .weight | . % 2000000 == 0 and . > 0')" = true ]
}

@test "a list of mappings that perf gave up on is told of" {
	need_slow
	in_background "$SHARED/split" 5000
	perf_record -e cpu-clock:u --proc-map-timeout 0 -o late.data -p $! sleep 0.5
	run -0 opsis import late.data
	holds "$output" "--proc-map-timeout"
}

@test "the standard input and a FIFO give what the file gives" {
	opsis import "$SHARED/piped.data"
	folded >expected
	dd if="$SHARED/piped.data" bs=999 status=none | opsis import -
	folded | diff - expected
	mkfifo pipe
	in_background cp "$SHARED/piped.data" pipe
	opsis import pipe
	folded | diff - expected
	run -1 opsis import <(cat "$SHARED/chains.data")
	holds "$output" "perf record -o -"
	folded | diff - expected
}

@test "each of several events has its own samples" {
	opsis import "$SHARED/events.data"
	perf script -F event -i "$SHARED/events.data" >events
	for event in cpu-clock page-faults; do
		name=$(grep -om 1 "$event.*[^: ]" events)
		count=$(grep -c "$event" events)
		between "$count" "$(json .quality.samples --event "$name")" "$count"
	done
}

@test "a file that is cut, or whose recorder was killed, imports as far as it goes and says so" {
	opsis import "$SHARED/chains.data"
	all=$(json .quality.samples)
	size=$(od -An -tu8 -j48 -N8 "$SHARED/chains.data")
	head -c $((size / 2)) "$SHARED/chains.data" >cut.data
	run -0 opsis import cut.data
	holds "$output" "cut short"
	between $((all / 4)) "$(json .quality.samples)" $((all * 3 / 4))
	between 10 "$(samples_of sixty)" "$all"
	holds "$(opsis report)" "cut short"

	dd if=/dev/zero of=cut.data bs=1 seek=48 count=8 conv=notrunc status=none
	run -0 opsis import cut.data
	holds "$output" "killed"
	between 10 "$(samples_of sixty)" "$all"
}

@test "damage anywhere gives a session or an error" {
	for file in chains packed; do
		for at in 9 17 33 110 300 700 1500 2500 4000; do
			cp "$SHARED/$file.data" damaged.data
			printf '\377\377\0\0\377\377\0\0' | dd of=damaged.data bs=1 seek=$at conv=notrunc status=none
			run opsis import damaged.data
			[ "$status" -le 1 ]
			lacks "$output" Sanitizer
		done
	done
}

@test "a program that is not the recorded one gives no names, unless perf kept a copy" {
	mkdir -p "other$SHARED"
	compile split.c "other$SHARED/split" -O1 -Dsixty=impostor
	opsis import --root other "$SHARED/chains.data"
	between 100 "$(samples_of sixty)" 1000

	HOME=$PWD opsis import --root other "$SHARED/chains.data"
	holds "$(opsis report)" "another build id"
	[ "$(ours split | cut -d ' ' -f 1)" = '[unknown]' ]
	opsis import --root other "$SHARED/piped.data"
	holds "$(opsis report)" "perf kept no build id"
	[ "$(ours split | cut -d ' ' -f 1)" = '[unknown]' ]
}

@test "a program that is overwritten during the recording does not get its successor's names" {
	need_slow
	compile split.c app
	compile split.c next -O1 -Dsixty=impostor
	perf_record -e cpu-clock:u -o perf.data sh -c './app 100; cp next app'
	opsis import perf.data
	holds "$(opsis report)" "replaced during the recording"
	between 0 "$(samples_of impostor)" 0
}

@test "a process that ran before perf did has its names, with times or without" {
	need_slow
	in_background "$SHARED/split" 100000
	wait_until grep -q libc "/proc/$!/maps"
	for mode in --timestamp --per-thread; do
		perf_record -e cpu-clock:u $mode -p $! -o perf.data sleep 0.5
		opsis import perf.data
		between 80 "$(stacks_matching '^split;sixty$')" 100
	done
}

@test "the kernel has perf's counts, and another kernel no names" {
	need_slow
	need_root
	perf_record -o perf.data dd if=/dev/zero of=/dev/null bs=1M count=5000 status=none
	opsis import perf.data
	hottest=$(perfs kernel perf.data | sort -nk 2 | tail -n 1)
	holds "$(ours kernel)" "$hottest"

	id=$(perf buildid-list -i perf.data | awk '/kernel/ { print $1 }')
	python3 -c 'import sys; sys.stdout.buffer.write(open("perf.data", "rb").read().replace(bytes.fromhex(sys.argv[1]), b"x" * 20))' "$id" >other.data
	opsis import other.data
	holds "$(opsis report)" "not known to be the kernel that runs here"
	[ "$(ours kernel | cut -d ' ' -f 1)" = '[unknown]' ]
}

@test "a perf map and 'perf inject --jit' name generated code" {
	need_slow
	need_program node
	script='function hotLoop(n) { let s = 0; while (n--) s = s * 3 + n | 0; return s }
		for (let i = 0; i < 100; i++) hotLoop(3e6); console.log(process.pid)'
	pid=$(perf_record -o perf.data -k mono -e cpu-clock:u node --perf-basic-prof --perf-prof -e "$script")
	opsis import perf.data
	rm "/tmp/perf-$pid.map"
	between 40 "$(stacks_matching hotLoop)" 100
	holds "$(opsis annotate '*hotLoop*')" "announced some methods without their code"
	perf inject --jit -i perf.data -o injected.data
	opsis import injected.data
	between 40 "$(stacks_matching hotLoop)" 100
}
