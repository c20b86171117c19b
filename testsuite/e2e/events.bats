# opsis events and ophelp. The vendor's codes are those of Intel's and AMD's manuals.

load common

@test "all that is listed as available can be counted, and nothing absent is listed" {
	need_sampling
	opsis events --format json >listed
	opsis count -e "$(jq -r '[.events[] | select(.kind != "vendor" and .available == "yes").name] | join(",")' listed)" true
	holds "$(opsis events FAULT)" major-faults
	lacks "$(opsis events FAULT)" cpu-clock
	has_counters && return
	[ "$(jq -r '[.events[].kind] | unique[]' listed)" = software ]
	holds "$(opsis events --all cycles)" '[not on this machine]'
	run -1 ophelp -e CPU_CLK_UNHALTED:100000
	holds "$output" 'no counter'
}

@test "vendor names have their codes, and reach the kernel with them" {
	need_x86
	holds "$(opsis events -c skl --format csv l3_miss)" 'MEM_LOAD_RETIRED.L3_MISS,vendor,'
	opsis events -c amd64_fam19h_zen3 --format json ls_dispatch |
		jq -e '.events[] | select(.name == "LS_DISPATCH.STORE_DISPATCH").config == "0x229" | select(.)'
	run -2 opsis events -c sk
	holds "$output" "'sk' is not known"
	need_sampling
	strace -o /dev/null true || skip "needs strace"
	LIBPFM_FORCE_PMU=skl ASAN_OPTIONS=detect_leaks=0 strace -v -o calls -e perf_event_open \
		operf -e offcore_response_0:5000:any_request true || true
	grep -q 'type=PERF_TYPE_RAW.*config=0x1b7, sample_period=5000.*config1=0x18007' calls
}

@test "libpfm4 is loaded only for a name that needs it" {
	need_sampling
	LD_DEBUG=files opsis count -e faults true 2>generic
	LD_DEBUG=files opsis count -e bogus true 2>unknown || true
	lacks "$(cat generic)" libpfm
	holds "$(cat unknown)" libpfm
}

@test "without libpfm4, the generic events are still listed, and the package is named" {
	touch libpfm.so.4
	LD_LIBRARY_PATH=$PWD run -0 opsis events --all
	holds "$output" cpu-clock
	holds "$output" 'install libpfm4'
	LD_LIBRARY_PATH=$PWD run -125 opsis count -e uops_issued.any true
	holds "$output" "install libpfm4, or choose one of 'opsis events' in place of 'uops_issued.any'"
}

@test "ophelp answers OProfile's questions" {
	need_x86
	need_sampling
	[ "$(ophelp -c i386/skylake -r)" = 'Intel Skylake' ]
	[ "$(ophelp -c skl -d)" = CPU_CLK_UNHALTED:100000:0:1:1 ]
	[ "$(ophelp -c skl INST_RETIRED)" = 192 ]
	[ "$(ophelp -c skl -u mem_load_retired:1000:l3_miss)" = 32 ]
	[ "$(ophelp -c skl -i -E uops_issued:stall_cycles)" = $((0x1800000)) ]
	[ "$(ophelp -e "$(ophelp -d)" PAGE_FAULTS:10)" = '0 1 ' ]
	holds "$(ophelp)" $'CPU_CLOCK: (counter: all)\n\tSoftware cpu-clock, nanoseconds (min count: 10000)'
	holds "$(ophelp -c skl)" $'\t0x20: (name=L3_MISS) '
	[ "$(ophelp -c skl -X | python3 -c 'import sys, xml.etree.ElementTree as tree
print(tree.parse(sys.stdin).find("event[@event_name=\"MEM_LOAD_RETIRED\"]/*/*[@name=\"L3_MISS\"]").get("mask"))')" = 32 ]
	run -1 ophelp -e CPU_CLOCK:5
	holds "$output" 'below its minimum'
	run -1 ophelp BOGUS
	run -2 ophelp -u
}
