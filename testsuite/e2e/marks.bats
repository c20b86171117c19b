#!/usr/bin/env bats
# The marker routines, through the journal and through Processor Trace.

load common

SOURCES=$BATS_TEST_DIRNAME/../..
BOTH='mark 3 5 150000000,mark 5 5 50000000'
RAW=(--program markers --tsc-hz 2000000000 --tsc-ratio 80:1 --mtc-period 4 --nominal-ratio 20)

widths() {
	echo native
	[ ! -e bin/agents/32/libopsis-pt.a ] || echo 32
}

# build WIDTH [FLAG]...
build() {
	local library=(bin/agents/libopsis-pt.a)

	[ "$1" != 32 ] || library=(-m32 bin/agents/32/libopsis-pt.a)
	compile markers.c markers -I"$SOURCES/pt/marks" "${library[@]}" -Wl,-z,text,--fatal-warnings "${@:2}"
}

need_stepper() {
	need_x86
	[ -x "$OPSIS_BUILD/testsuite/e2e/pt_stepper" ] || skip "needs libipt"
}

step() { "$OPSIS_BUILD/testsuite/e2e/pt_stepper" "$1" ./markers "${2:-stepped}" >address; }
listed() { "$OPSIS_BUILD/testsuite/e2e/pt_list" perf.data; }
MARKS='.rows | map(select(.kind == "mark"))'
regions() { json "$MARKS"' | [.[] | "\(.kind) \(.name) \(.count) \(.total_ns)"] | sort | join(",")' --regions; }
region() { json ".rows[] | select(.kind == \"mark\" and .name == \"$1\") | $2" --regions; }

same() {
	[ "$1" = "$2" ] && return
	printf '%s\n' "found:  $1" "wanted: $2"
	return 1
}

# values WRITTEN COUNTER COUNTER: what `markers values` says.
values() {
	echo "i0 b0 bff iff w$1 c0 w1 c$2 i6 i7 c$3 c$3 i8 i9 c$3 i2 i3 s0 i4 i5 i5 s0 "
}

@test "no routine crashes or sets errno without rdpmc, PTWRITE or a profiler" {
	for width in $(widths); do
		build "$width" -pie -fPIE
		./markers values
		./markers threads
		lacks "$(readelf -lW markers | grep GNU_STACK)" RWE
		build "$width" -shared -fPIC
	done
}

@test "the header serves C++" {
	echo 'int main() { __itt_mark_pt_region_begin(1); __itt_mark_pt_region_end(1); }' |
		g++ -Wall -Werror -include "$SOURCES/pt/marks/ptmark.h" -x c++ - -x none bin/agents/libopsis-pt.a
	./a.out
}

@test "the tables and signatures are the protocol's" {
	need_x86
	for width in $(widths); do
		build "$width" -s
		python3 - "$width" <<-'END'
			import struct, sys
			code, guid = open("markers", "rb").read(), struct.pack("<4I", 0, 1, 2, 3)
			slots = b"".join(bytes([0xc3, 0xc2, n, 0]) for n in range(256))
			jump, write = ("ffe0", "f30fae642404c3") if sys.argv[1] == "32" else ("ffe7", "f3480faee1c3")
			start = bytes.fromhex(jump) + guid
			assert code.count(start + bytes.fromhex("defadefa") + slots + b"opsis-pt-journal") == 1
			assert code.count(start + bytes.fromhex("afdedefa") + b"\xc3" * 256) == 1
			assert code.count(guid + bytes.fromhex(write)) == 1
		END
	done
}

# tells COMPILER_FLAGS [RUNNER]...
tells() {
	# shellcheck disable=SC2086
	compile markers.c markers $1 -I"$SOURCES" -I"$SOURCES/pt/marks" "$SOURCES"/pt/marks/*.[cS] \
		"$WORKLOADS/mark_printer.c"
	same "$("${@:2}" ./markers values | sed -E 's/ c[1-9a-f][0-9a-f]*/ cN/g')" "$(values 1234567889abcdef N N)"
}

@test "the journal is told every value, and of just the slow regions" {
	tells ''
	[ ! -e bin/agents/32 ] || tells -m32
}

@test "so it is on AArch64" {
	command -v qemu-aarch64 && [ -d /usr/aarch64-linux-gnu/include ] || skip "needs qemu and a cross libc"
	COMPILER=clang tells '--target=aarch64-linux-gnu -fuse-ld=lld -static' qemu-aarch64
}

# is_region NAME MILLISECONDS FUNCTION. A busy machine can only make it longer.
is_region() {
	local count total inside own

	read -r count total inside < <(region "$1" '"\(.count) \(.total_ns) \(.samples)"')
	own=$(samples_of "$3")
	same "$count" 10
	between $(($2 * 9990000)) "$total" 60e9
	between 1 "$own" "$inside"
	between "$own" "$inside" $((own * 5 / 4 + 5))
}

@test "regions of 30 and 10 ms have exact counts and their own samples" {
	need_unprivileged_sampling
	for width in $(widths); do
		build "$width"
		unprivileged opsis record -q --markers ./markers timed
		same "$(json "$MARKS | length" --regions)" 2
		is_region 3 30 in_long
		is_region 5 10 in_short
	done
}

@test "threads and a forked child have their regions counted" {
	need_unprivileged_sampling
	build native
	unprivileged opsis record -q --markers ./markers threads
	same "$(region 1 .count)" 300
}

@test "a trace gives back every value, and the index of a slow region" {
	need_stepper
	for width in $(widths); do
		build "$width"
		step none stepped_values
		written=1234567889abcdef
		[ "$width" != 32 ] || written=89abcdef
		same "$(listed)" "$(values $written 1122334400010000 1122334400020000)"
	done
}

@test "a perf.data and a raw trace give the same exact regions" {
	need_stepper
	for width in $(widths); do
		build "$width" -s -pie -fPIE
		step none
		opsis import perf.data
		same "$(regions)" "$BOTH"
		opsis import "${RAW[@]}" --load-address "$(cat address)" trace.pt
		same "$(regions)" "$BOTH"
	done
}

@test "a thread is followed from CPU to CPU, and a stranger's branches are no marks" {
	need_stepper
	build native
	step migration
	opsis import perf.data
	same "$(regions)" "$BOTH"
}

@test "missing packets make no false duration" {
	need_stepper
	build native
	for mishap in overflow full garbage; do
		step $mishap
		holds "$(listed)" 'i6 l1 i7'
		opsis import perf.data
		same "$(regions)" 'mark 3 3 90000000,mark 5 4 40000000'
	done
}

@test "a trace that is cut anywhere gives whole regions, or an error" {
	need_stepper
	build native -no-pie
	step none
	for percent in 2 31 47 79; do
		head -c $(($(wc -c <trace.pt) * percent / 100)) trace.pt >cut.pt
		head -c $(($(wc -c <perf.data) * percent / 100)) perf.data >cut.data
		for words in "${RAW[*]} cut.pt" cut.data; do
			# shellcheck disable=SC2086
			run opsis import $words
			[ "$percent" = 2 ] && [ "$status" = 1 ] && continue
			[ "$status" = 0 ]
			same "$(json "$MARKS"' | all(.total_ns == .count * {"3": 30e6, "5": 10e6}[.name])' --regions)" true
		done
	done
	between 3 "$(region 3 .count)" 5
}

@test "import says what a trace lacks, and keeps the session" {
	need_stepper
	build native -pie -fPIE
	step none
	opsis import perf.data
	run -1 opsis import "${RAW[@]}" trace.pt
	holds "$output" --load-address
	run -2 opsis import --program markers trace.pt
	holds "$output" --tsc-hz
	mkdir -p "copy$PWD"
	mv markers "copy$PWD"
	run -1 opsis import perf.data
	holds "$output" --root
	same "$(regions)" "$BOTH"
	opsis import --root copy perf.data
	same "$(regions)" "$BOTH"
}
