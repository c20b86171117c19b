# The agents and the client, as the authors of runtimes meet them.

load common
load jit

exports() { nm -D --defined-only --without-symbol-versions "bin/agents/$1" | awk '$2 == "T" { print $3 }' | xargs; }

@test "agents need libc alone, and export only their interface" {
	local agent
	shopt -s nullglob
	for agent in bin/agents/{,32/}lib{opsis-*.so,JitPI.s[o],opagent.so.[1]}; do
		[ "$(readelf -d "$agent" | awk '/NEEDED/ && !/ld-linux/ { print $NF }' | xargs)" = '[libc.so.6]' ]
	done
	[ "$(exports libopsis-ijit.so)" = 'Initialize NotifyEvent' ]
	[ "$(exports libJitPI.so)" = 'Initialize NotifyEvent' ]
	[ "$(exports libopsis-collector.so)" = __itt_api_init ]
	[ "$(exports libopagent.so.1 | wc -w)" = 7 ]
}

@test "the client keeps ids and virtual stacks for many threads, finds its agent, and never exits" {
	compile client_checks.c checks -I"$SOURCES/libjit/client" bin/agents/libopsis-jit.a
	compile fake_agent.c libJitPI.so -shared -fPIC
	./checks 0
	INTEL_JIT_PROFILER64=/missing.so ./checks 0
	INTEL_JIT_PROFILER64=libm.so.6 ./checks 0
	MODE=1 INTEL_JIT_PROFILER64=./libJitPI.so VS_PROFILER=/missing.so ./checks 1
	MODE=2 VS_PROFILER=./libJitPI.so ./checks 2
	MODE=2 LD_LIBRARY_PATH=. ./checks 2
}

@test "installed anywhere, opsis finds its agents, and the example builds with pkg-config" {
	local prefix
	need_sampling
	need_x86
	make -s -C "$OPSIS_BUILD" install DESTDIR="$PWD/root" >/dev/null
	prefix=$(dirname "$(dirname "$(find "$PWD/root" -path '*/bin/opsis')")")
	# shellcheck disable=SC2046 # Several words.
	cc "$prefix/share/doc/opsis/doc/jit-example.c" -o example \
		$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --define-prefix --cflags --libs opsis-jit)
	"$prefix/bin/opsis" record -q ./example
	[ "$(json '.rows[0] | "\(.symbol) \(.file):\(.line)"' --debug-info)" = 'countdown countdown.toy:2' ]
	echo '#include <opagent.h>
		int main() { return op_major_version() != 1 || op_close_agent(0) != -1; }' >version.cc
	c++ version.cc -I"$prefix/include/opsis" -L"$prefix/lib/opsis" -lopagent -o version
	"$prefix/bin/opsis" record -q --jit oprofile ./version
}

@test "two libraries may use one method id, together or in turn at one address" {
	local name
	need_sampling
	need_x86
	for name in left right; do
		compile toy_library.c $name.so -shared -fPIC -DNAME="\"$name\"" -I"$SOURCES/libjit/client" \
			bin/agents/libopsis-jit.a -Wl,--exclude-libs,ALL
	done
	opsis record -q env LD_PRELOAD="./left.so ./right.so" true
	between 25 "$(generated_share '^left$')" 75
	between 25 "$(generated_share '^right$')" 75
	compile loader.c loader
	opsis record -q ./loader ./left.so ./right.so
	between 25 "$(generated_share '^right$')" 75
}

@test "Intel's own stub finds the agent by its variable, and by LD_PRELOAD alone" {
	need_conda lib/libittnotify.a
	build_toy "$CONDA/lib/libittnotify.a"
	toy ijit3 split
	between 57 "$(generated_share '^sixty$')" 63
	opsis record -q --no-jit env LD_PRELOAD="$PWD/bin/agents/libopsis-ijit.so" ./toy ijit split
	between 57 "$(generated_share '^sixty$')" 63
	opsis record -q --no-jit ./toy ijit patched
	between 100 "$(generated_share '^.unknown.$')" 100
}

@test "a program written for OProfile's agent library works unchanged" {
	local source=$SOURCES/../shared/data/oprofile/jit/src/jit.c
	need_sampling
	need_x86
	[ -f "$source" ] || skip "needs the OProfile reference data"
	gcc -O2 "$source" -o program
	opsis record -q --jit oprofile ./program
	between 52 "$(generated_share '^jit_alpha$')" 62
	between 24 "$(generated_share '^jit_beta$')" 33
	between 10 "$(generated_share '^.unknown.$')" 19
}

@test "with no room for its journal a runtime runs on, and the loss is counted" {
	build_toy
	opsis record -q sh -c 'ulimit -f 256; ./toy ijit many 5000 64'
	between 3000 "$(json .quality.bad_jit_records)" 5000
	OPSIS_JOURNAL_DIR=/proc/nowhere opsis record -q ./toy ijit patched
	between 100 "$(generated_share '^.unknown.$')" 100
}

@test "a journal is private, holds no descriptor, and is swept only once its process is dead" {
	build_toy
	export OPSIS_JOURNAL_DIR=$PWD/journals INTEL_JIT_PROFILER64=$PWD/bin/agents/libopsis-ijit.so
	in_background ./toy ijit serve >pid
	wait_until grep . pid
	./toy ijit many 100 64
	[ "$(stat -c %a journals journals/* | xargs)" = '700 600 600' ]
	lacks "$(ls -l "/proc/$(cat pid)/fd")" journal
	echo notes >journals/journal-2026.txt
	touch -d yesterday journals/*
	opsis record -q true
	rm journals/journal-2026.txt
	[[ $(ls journals) == journal-$(cat pid)-???????????????? ]]
}

@test "the recorder frees what it has read of a large journal" {
	need_slow
	build_toy
	opsis record -q ./toy ijit flood
	has_named_generated_code
}
