# Shared by the tests of the commands. Each test runs in a new folder that any user may write in.

bats_require_minimum_version 1.5.0

WORKLOADS=$(cd "$BATS_TEST_DIRNAME/../workloads" && pwd)
AS_NOBODY=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
OPROFILE_DATA=$BATS_TEST_DIRNAME/../../../shared/data/oprofile
: "${OPSIS_BUILD:=$BATS_TEST_DIRNAME/../../build}"

setup() {
	scratch=$(mktemp -d /tmp/opsis-test-XXXXXX)
	chmod 777 "$scratch"
	cd "$scratch" || return
	# A copy, since the build tree may be closed to nobody.
	mkdir bin
	cp -al "$OPSIS_BUILD"/{op*,ocount} bin/ 2>/dev/null || cp -rf "$OPSIS_BUILD"/{op*,ocount} bin/
	cp -r "$OPSIS_BUILD/agents" bin/
	chmod -R a+rX bin
	umask 022
	export PATH="$scratch/bin:/usr/bin:/bin:/usr/sbin:$PATH" LC_ALL=C
	unset COLUMNS MAKEFLAGS NODE_OPTIONS JAVA_TOOL_OPTIONS
	started=()
}

teardown() {
	[ ${#started[@]} = 0 ] || kill -9 "${started[@]}" 2>/dev/null || true
	[ ! -S "$scratch/tmux" ] || tmux -S "$scratch/tmux" kill-server 2>/dev/null || true
	cd / && rm -rf "$scratch"
}

is_root() { [ "$(id -u)" = 0 ]; }
need_root() { is_root || skip "needs root"; }
need_x86() { [ "$(uname -m)" = x86_64 ] || skip "needs x86-64"; }
need_program() { command -v "$1" >/dev/null || skip "needs $1"; }
need_slow() { [ -n "${OPSIS_SLOW_TESTS:-}" ] || skip "slow: './build.sh check-full' runs it"; }
need_oprofile_data() { [ -d "$OPROFILE_DATA" ] || skip "needs real OProfile sessions in $OPROFILE_DATA"; }
paranoia() { cat /proc/sys/kernel/perf_event_paranoid; }
cgroup_root() { findmnt -n -o TARGET -t cgroup -O perf_event | grep . || findmnt -n -o TARGET -t cgroup2 | head -n 1; }
has_counters() { compgen -G '/sys/bus/event_source/devices/*/events/cpu[-_]cycles' >/dev/null; }

need_sampling() {
	is_root || [ "$(paranoia)" -le 2 ] || skip "needs root or kernel.perf_event_paranoid=2"
}

need_unprivileged_sampling() {
	[ "$(paranoia)" -le 2 ] || skip "needs kernel.perf_event_paranoid=2"
}

# Under root, as nobody.
unprivileged() {
	if is_root; then
		"${AS_NOBODY[@]}" "$@"
	else
		"$@"
	fi
}

kill_at_end() { started+=("$1"); }

# Start a command that is killed when the test ends. $! is its pid.
in_background() {
	"$@" 3>&- &
	kill_at_end $!
}

wait_until() {
	local tries
	for ((tries = 0; tries < 1000; tries++)); do
		if "$@" >/dev/null 2>&1; then return; fi
		sleep 0.02
	done
	echo "this never came true: $*"
	return 1
}

# compile SOURCE OUTPUT [FLAG]..., with $COMPILER or gcc.
compile() {
	"${COMPILER:-gcc}" -O2 -D_GNU_SOURCE -fomit-frame-pointer -fno-optimize-sibling-calls -fno-builtin -pthread \
		"$WORKLOADS/$1" -o "$2" "${@:3}"
}

# json FILTER [REPORT OPTION]...
json() { opsis report --format json "${@:2}" 2>/dev/null | jq -r "$1"; }
percent_of() { json "[.rows[] | select(.symbol == \"$1\").percent] | add // 0" "${@:2}"; }
samples_of() { json "[.rows[] | select(.symbol == \"$1\").samples] | add // 0" "${@:2}"; }
percent_whole() { json '.quality | 100 * .whole / .stacks' "$@"; }
folded() { opsis export --format folded "$@" 2>/dev/null; }

# The percentage of samples whose folded stack matches an extended regular expression.
stacks_matching() {
	folded "${@:2}" | PATTERN=$1 awk '{ count = $NF; sub(/ [0-9]+$/, ""); all += count }
		$0 ~ ENVIRON["PATTERN"] { matching += count } END { print all ? 100 * matching / all : -1 }'
}

# between LOW VALUE HIGH
between() {
	if [[ $2 =~ ^[0-9.e+-]+$ ]] && awk "BEGIN { exit !($1 <= $2 && $2 <= $3) }"; then return; fi
	echo "'$2' is not between $1 and $3"
	opsis report --callgraph 2>&1 | head -n 40 | cut -c -200
	return 1
}

# holds TEXT PART
holds() {
	[[ $1 == *"$2"* ]] && return
	printf '%s\n' "'$2' is not in:" "$1"
	return 1
}

lacks() {
	[[ $1 != *"$2"* ]] && return
	printf '%s\n' "'$2' is in:" "$1"
	return 1
}

is_split_60_30_10() {
	between 57 "$(percent_of sixty "$@")" 63
	between 27 "$(percent_of thirty "$@")" 33
	between 7 "$(percent_of ten "$@")" 13
}

# Everything under the current folder, with checksums.
disk_state() { find . ! -name . \( -type f -exec cksum {} + -o -print \) | sort; }

# The stack that each shape in workloads/shapes.c must have, as a regular expression.
shape_pattern() {
	local root='^[^;]+;_start;([^;]+;)+main' any='([^;]+;)*' leaf='leaf(;|$)'

	case $1 in
	in_signal) echo "$root;$1;${any}[^;]*(restore|sigreturn)[^;]*;handler;$leaf" ;;
	on_other_stack) echo "$root;$1;${any}handler_with_info;handler;$leaf" ;;
	in_bare_signal) echo "$root;$1;${any}bare_return;handler_with_info;handler;$leaf" ;;
	in_vdso) echo "$root;$1(;|$)" ;;
	through_plt) echo "$root;$1(;labs|;labs@plt|;imaxabs|;\\[[^;]*|;[^;]*clock_gettime.*|)$" ;;
	realigned) echo "$root;$1;realigned_frame;$leaf" ;;
	without_return) echo "$root;$1;finish;$leaf" ;;
	deep) echo "$root;$1;(recurse;)+$leaf" ;;
	large_frame) echo "$root;$1;$leaf" ;;
	around_large_frame) echo "$root;$1(;brief_large_frame|;small_frame|;[^;]*clock_gettime.*|)$" ;;
	in_thread) echo "^[^;]+;[^;]+;[^;]+;thread_main;$leaf" ;;
	in_coroutine) echo "^[^;]+;[^;]+;coroutine;$leaf" ;;
	in_short_calls) echo "$root;$1(;small|;small;tiny|;[^;]*clock_gettime.*|)$" ;;
	esac
}

# has_shape SHAPE LEAST_PERCENT
has_shape() {
	echo "shape: $1"
	between "$2" "$(stacks_matching "$(shape_pattern "$1")")" 100
}
