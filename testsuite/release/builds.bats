# Builds other than the usual one.

load release

@test "with no optional library, opsis records, and each missing feature names its package" {
	local option without=()
	need_sampling
	unpack
	for option in $(source/configure --help | awk '/leave out/ { print $1 }'); do without+=("$option"); done
	configure_in tree CFLAGS=-O0 --prefix="$PWD/prefix" --with-static=no "${without[@]}"
	lacks "$(sed -n '/^opsis .*, for /,$p' configure.out)" ' yes'
	holds "$(cat configure.out)" 'no: --without-libpfm'
	make_in tree install
	PATH=$PWD/prefix/bin:$PATH
	run -1 grep -E 'Zydis|libipt|libcsv|protobuf|curses' <(readelf -d prefix/bin/opsis)

	names_node
	compile split.c split -s
	opsis record -q ./split
	holds "$(DEBUGINFOD_URLS=file://$PWD opsis report)" 'install libdebuginfod-dev'
	run -1 opsis export -o out.pb.gz
	holds "$output" 'install libprotobuf-c-dev'
	[ ! -e out.pb.gz ]
	run -1 opsis top
	holds "$output" 'install libncurses-dev'
	printf 'image,address,samples\nsplit,0x1000,1\n' >samples.csv
	run -1 opsis import samples.csv
	holds "$output" 'install libcsv-dev'
	compile markers.c markers -Iprefix/include/opsis prefix/lib/libopsis-pt.a
	echo packets >trace.pt
	run -1 opsis import --program markers --load-address 0x1000 --tsc-hz 1000 trace.pt
	holds "$output" 'install libipt-dev'
	run -0 opsis events --all
	holds "$output" cpu-clock
	holds "$output" 'install libpfm4-dev'
	run ! opsis record -e mem_load_retired.l3_miss true
	holds "$output" 'install libpfm4-dev'
}

@test "configure names the package of what it lacks, and stops if that was asked for" {
	unpack
	mkdir headers
	echo '#error absent' >headers/csv.h
	configure_in tree CPPFLAGS="-I$PWD/headers"
	grep -q 'importing CSV  *no: install libcsv-dev$' configure.out
	run -1 configure_in tree CPPFLAGS="-I$PWD/headers" --with-libcsv
	holds "$output" '--with-libcsv needs libcsv-dev'
}

# There are no AArch64 libraries here to link opsis with. aarch64.bats runs the unwinder's rules.
@test "for AArch64, the agents build and log a method, and the rest compiles" {
	local cross=(clang --target=aarch64-linux-gnu -fuse-ld=lld -Qunused-arguments)
	need_x86
	unpack
	configure_in tree CC=clang CFLAGS=-O0 --prefix="$PWD/prefix" --without-multilib --without-libipt
	make_in tree CC="${cross[*]}" install-agentDATA install-clientDATA \
		libop/libop.a libjit/libconvert.a pt/libdecode.a daemon/libdaemon.a \
		libimport/libimport.a libpp/libpp.a utils/libutils.a
	[ "$(readelf -h prefix/lib/*.a prefix/lib/opsis/lib{opsis-*.so,opagent.so.1} tree/*/*.a |
		awk '$1 == "Machine:" { print $2 }' | sort -u)" = AArch64 ]

	"${cross[@]}" -x c - -x none -Isource/libjit/client prefix/lib/libopsis-jit.a -o announce <<-END
		#include <jitprofiling.h>
		int main(void) {
			iJIT_Method_Load method = { iJIT_GetNewMethodID(), "made_on_arm", main, 4 };
			iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
		}
	END
	OPSIS_JOURNAL_DIR=$PWD/journals INTEL_JIT_PROFILER64=$PWD/prefix/lib/opsis/libopsis-ijit.so \
		qemu-aarch64 -L /usr/aarch64-linux-gnu ./announce
	grep -rq made_on_arm journals
}
