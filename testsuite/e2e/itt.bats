#!/usr/bin/env bats
# Images that a loader announces through ITT, as the SGX SDK does in simulation mode.

load common
load embedded
load jit

build_host() {
	compile enclave_host.c host -I"$SOURCES/libitt" "${@:-bin/agents/libopsis-itt.a}"
}

announced() {
	need_unprivileged_sampling
	[ -e host ] || build_host
	[ "$(unprivileged opsis record -q ./host "$@")" = collector ]
}

# is_unknown_because TEXT: one image's samples are, and the report says why.
is_unknown_because() {
	between 550 "$(samples_of '[unknown]')" 650
	holds "$(opsis report 2>&1)" "$1"
}

@test "without a profiler the client finds no collector, and its calls do nothing" {
	payload a
	compile payload.c o.o -c -fPIC -DPREFIX=o
	build_host
	[ "$(PAYLOAD_MILLISECONDS=1 ./host unloaded a.so with_sections o.o)" = "no collector" ]
	[ "$(INTEL_LIBITTNOTIFY64=/absent.so ./host)" = "no collector" ]
	[ "$(opsis record -q --no-jit ./host)" = "no collector" ]
}

@test "an enclave that is announced by a relative path has names, lines and stacks" {
	payload a -DLINKAGE=static
	announced like_sdk a.so
	runs_75_25 a
	[ "$(image_of a_most)" = "$PWD/a.so" ]
	has_hottest_line a_most
	outlives a.so host
}

@test "enclaves that come and go at one address keep their own samples" {
	need_slow
	payload a
	payload b
	payload c -Wl,-z,noseparate-code
	announced like_sdk a.so like_gramine b.so like_gramine c.so
	runs_75_25 a
	runs_75_25 b
	runs_75_25 c
	between 0.97 "$(jq -n "$(samples_of a_most) / $(samples_of b_most)")" 1.03
}

@test "brief enclaves are told apart to the sample" {
	payload a
	payload b
	read -ra words < <(printf 'like_sdk a.so like_sdk b.so %.0s' {1..100} && echo)
	PAYLOAD_MILLISECONDS=4 announced "${words[@]}"
	between 95 "$(json '100 * .quality.named / .quality.samples')" 100
	between 0.85 "$(jq -n "$(samples_of a_most) / $(samples_of b_most)")" 1.18
}

@test "code that runs after the unload, or in an enclave's place, does not take its names" {
	payload a
	payload b
	announced unloaded a.so like_sdk a.so unannounced b.so
	runs_75_25 a
	between 550 "$(($(samples_of a_most) + $(samples_of a_rest)))" 650
}

@test "an enclave whose file is deleted at once keeps its names and lines" {
	payload a -DLINKAGE=static
	unprivileged cp a.so own.so
	announced deleted own.so
	runs_75_25 a
	has_hottest_line a_most
}

@test "an enclave may be relocated, and then protected" {
	payload a
	announced patched a.so
	runs_75_25 a
}

@test "an announced file that is cut short says so" {
	payload a -DLINKAGE=static
	head -c 12500 a.so >cut.so
	announced as=cut.so a.so
	holds "$(opsis report)" "cut short"
}

@test "a file that is not the code in memory gives no names" {
	payload a
	payload b
	announced as=b.so a.so like_sdk b.so
	is_unknown_because "is not the code that was in memory"
	runs_75_25 b
}

@test "a missing file gives a message, and the rest of the report stands" {
	payload a
	announced as=absent.so a.so like_sdk a.so
	is_unknown_because "absent.so"
	runs_75_25 a
}

@test "a range that wraps gives a message, and the rest of the report stands" {
	payload a
	announced wrapping a.so like_sdk a.so
	is_unknown_because "wraps around"
	runs_75_25 a
}

@test "an object that is announced with its sections has names, lines and stacks" {
	compile payload.c o.o -c -g -fPIC -fno-stack-protector -DPREFIX=o -DLINKAGE=static
	announced with_sections o.o
	runs_75_25 o
	outlives o.o
	has_hottest_line o_most
	has_clean_images
}

@test "samples with the registers of an exit from an enclave are charged to it" {
	need_x86
	payload a
	announced like_hardware a.so
	is_unknown_because "it is an enclave on SGX hardware"
	between 90 "$(stacks_matching ';main;stay_on_trampoline;[^;]*$')" 100
	opsis record -q --no-callgraph ./host like_hardware a.so
	between 550 "$(samples_of '[unknown]' --image a.so)" 650
}

@test "a 32-bit loader" {
	need_x86
	[ -e bin/agents/32/libopsis-itt.a ] || skip "needs a multilib compiler"
	payload a -m32
	build_host -m32 bin/agents/32/libopsis-itt.a
	announced like_sdk a.so
	between 72 "$(percent_of a_most)" 78
}

@test "Intel's own stub reaches the collector" {
	need_conda lib/libittnotify.a
	payload a
	payload b
	compile payload.c o.o -c -fPIC -fno-stack-protector -DPREFIX=o -DLINKAGE=static
	compile enclave_host.c host -DINTEL -I"$CONDA/include" "$CONDA/lib/libittnotify.a"
	announced like_sdk a.so like_gramine b.so with_sections o.o
	runs_75_25 a
	runs_75_25 b
	runs_75_25 o
}
