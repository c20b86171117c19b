# The AArch64 unwinder, on registers and stacks captured under qemu-user.

load common

SYSROOT=/usr/aarch64-linux-gnu

check_captured_shapes() {
	local shape
	need_x86
	COMPILER=clang compile shapes.c shapes --target=aarch64-linux-gnu -fuse-ld=lld \
		"$WORKLOADS/capture.c" "$@"
	for shape in "${SHAPES[@]}"; do
		qemu-aarch64 -cpu max -L "$SYSROOT" ./shapes "$shape"
		"$OPSIS_BUILD/testsuite/e2e/replay_capture"
		between 8 "$(json .quality.samples)" 100
		between 100 "$(percent_whole)" 100
		has_shape "$shape" 75
	done
}

SHAPES=(in_bare_signal through_plt realigned without_return deep large_frame in_short_calls)

@test "AArch64: dynamic, with no frame pointers" { check_captured_shapes; }

@test "AArch64: static, with signed return addresses" {
	need_slow
	check_captured_shapes -static -mbranch-protection=pac-ret
}

@test "AArch64: frame pointers, with no unwind tables" {
	SHAPES=(without_return deep)
	check_captured_shapes -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
}
