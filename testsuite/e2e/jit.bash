# Shared by the tests of generated code.

SOURCES=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
CONDA=$OPSIS_BUILD/conda

jdk_home() { dirname "$(dirname "$(realpath "$(command -v javac)")")"; }

need_conda() {
	need_slow
	[ -e "$CONDA/$1" ] || skip "needs $1 from conda-forge, which check-full installs with micromamba"
}

# build_toy [FLAG]...: the last is the client library, if it is not ours.
build_toy() {
	need_sampling
	need_x86
	compile toy_jit.c toy "$WORKLOADS/toy_channels.c" -I"$SOURCES/libjit/client" "${@:-bin/agents/libopsis-jit.a}"
}

# toy CHANNEL SCENE...: records it, and removes the map that it may have written.
toy() {
	local status=0
	opsis record -q --jit oprofile ./toy "$@" || status=$?
	remove_own_maps
	return $status
}

remove_own_maps() {
	local pid
	for pid in $(json '.rows[].pid' --by process | sort -u); do rm -f "/tmp/perf-$pid.map"; done
}

# generated_share PATTERN [REPORT OPTION]...: of the samples in generated code, in percent.
generated_share() {
	json "[.rows[] | select(.image | test(\"^.(jit|anon)|memfd\"))] |
		100 * ([.[] | select(.symbol | test(\"$1\")).samples] | add // 0) / ([.[].samples] | add)" "${@:2}"
}

has_named_generated_code() {
	between 200 "$(json '[.rows[] | select(.image | startswith("[jit:")).samples] | add')" 1e9
	between 0 "$(generated_share '^.unknown.$')" 1
	[ "$(json .quality.bad_jit_records)" = 0 ]
}

# is_split_75_25 PATTERN PATTERN [REPORT OPTION]...
is_split_75_25() {
	local first second
	first=$(generated_share "$1" "${@:3}") second=$(generated_share "$2" "${@:3}")
	between 85 "$(jq -n "$first + $second")" 100
	between 68 "$(jq -n "100 * $first / ($first + $second)")" 82
}

has_clean_images() {
	local image
	for image in opsis_data/current/jit/*.elf; do
		readelf -aW --debug-dump "$image" >readelf.out 2>tools.err
		objdump -dl "$image" >objdump.out 2>>tools.err
		addr2line -fie "$image" 0x1000 >/dev/null 2>>tools.err
		diff /dev/null tools.err
	done
}

# Files that the recorded processes may have left in /tmp or here.
strays() {
	local pid
	for pid in $(json '.rows[].pid' --by process | sort -u); do
		compgen -G "/tmp/perf-$pid.map" || true
		compgen -G "/tmp/.*_pid$pid" || true
		compgen -G "/tmp/opsis-*/journal-$pid-*" || true
	done
	compgen -G '*v8.log' || true
}
