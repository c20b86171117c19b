# Real programs, as the distribution ships them, recorded without privilege.

load common

check_whole() {
	local least=99
	need_unprivileged_sampling
	cp "$WORKLOADS"/{big.cc,script.py} .
	chmod a+r big.cc script.py
	unprivileged opsis record -- "$@"
	between 500 "$(json .quality.samples)" 1e6
	# A sanitized recorder is several times slower, and so comes too late for more deep stacks.
	[ -z "${OPSIS_SANITIZED:-}" ] || least=90
	between $least "$(percent_whole)" 100
	between 0 "$(json .quality.lost)" 0
	# The figure is only as good as its claim: whole stacks start at the entry point.
	between $((least - 1)) "$(stacks_matching '^[^;]+;[^;]+;__libc_start_main')" 100
}

@test "g++" {
	check_whole g++ -std=c++17 -O2 -c big.cc
	between 80 "$(stacks_matching '^cc1plus;.*;toplev::main;')" 100
}

@test "clang++" {
	need_slow
	check_whole clang++ -std=c++17 -O2 -c big.cc
	between 1 "$(json .quality.inferred)" 1e6
}

@test "clang++, with the smallest allowance of locked memory" {
	need_slow
	need_unprivileged_sampling
	cp "$WORKLOADS/big.cc" .
	unprivileged prlimit --memlock=0 opsis record clang++ -std=c++17 -O2 -c big.cc
	between 99 "$(percent_whole)" 100
	between 0 "$(json '.quality | 100 * .lost / .samples')" 1
}

@test "python3" {
	check_whole python3 script.py
	[ "$(json '.rows[0].symbol')" = _PyEval_EvalFrameDefault ]
}

@test "Rust" {
	need_slow
	need_sampling
	rustc -O "$WORKLOADS/grid.rs"
	opsis record ./grid
	between 95 "$(stacks_matching '^grid;_start;.*grid::main;<grid::Grid<.*> as grid::Step>::step$')" 100
	holds "$(opsis report)" '  <grid::Grid<> as grid::Step>::step'
}

@test "Go: a goroutine's stack is whole, stripped or not" {
	need_slow
	need_sampling
	need_x86
	need_program go
	GOCACHE=$PWD/cache go build "$WORKLOADS/goroutine.go"
	opsis record ./goroutine
	between 85 "$(stacks_matching '^goroutine;runtime.goexit[^;]*;runtime.main;main.main;main.spin')" 100
	strip goroutine
	opsis record ./goroutine
	between 85 "$(stacks_matching '^goroutine;runtime.goexit;runtime.main;main.main;main.spin')" 100
}

@test "Go: a stripped program has the names of its symbol table, however it was linked" {
	need_slow
	command -v go >/dev/null || skip "needs go"
	local flags address
	for flags in -buildmode=exe -buildmode=pie -ldflags=-linkmode=external; do
		GOCACHE=$PWD/cache go build $flags "$WORKLOADS/goroutine.go"
		go tool nm goroutine | awk '$2 ~ /[Tt]/ && $3 ~ /^(main\.|runtime\.(gc|mall))[a-zA-Z]*$/' >functions
		strip goroutine
		while read -r address _; do echo "goroutine,0,0x$address,1"; done <functions >rows.csv
		opsis import rows.csv
		between 20 "$(wc -l <functions)" 1000
		diff <(awk '{ print $3 }' functions | sort -u) <(json '.rows[].symbol' | sort -u)
	done
}

@test "short processes: the time that was not sampled is explained" {
	need_sampling
	# shellcheck disable=SC2016 # For the inner shell.
	opsis record -e cpu-clock -F 100 sh -c 'for i in $(seq 1000); do /bin/true; done'
	[[ $(opsis report) =~ was\ not\ sampled:\ tasks\ were\ short.*\(100[0-9]\ ran ]]
}

@test "kernel time that takes privilege is explained" {
	[ "$(paranoia)" = 2 ] || skip "needs kernel.perf_event_paranoid=2"
	unprivileged opsis record dd if=/dev/urandom of=/dev/null bs=1M count=150
	holds "$(opsis report)" 'was in the kernel, which takes privilege'
}
