# Real runtimes but the JVM, and the settings that are made for them.

load common
load jit

PHP_JIT=(-d opcache.enable_cli=1 -d opcache.jit_buffer_size=16M)

setup_runtime() {
	need_sampling
	need_program "$1"
}

@test "settings add to the user's own, and --no-jit makes none" {
	need_sampling
	NODE_OPTIONS=--no-warnings PHP_INI_SCAN_DIR=/mine NUMBA_ENABLE_PROFILING=0 INTEL_JIT_PROFILER64=/theirs.so \
		opsis record -q env >made
	grep -qx 'NODE_OPTIONS=--perf-basic-prof-only-functions .* --no-warnings' made
	grep -qx "PHP_INI_SCAN_DIR=$PWD/bin/agents/php:/mine" made
	grep -qx NUMBA_ENABLE_PROFILING=0 made
	grep -qx INTEL_JIT_PROFILER64=/theirs.so made
	lacks "$(cat made)" NUMBA_DEBUGINFO
	lacks "$(cat made)" PYTHONPERFSUPPORT
	[ "$(opsis record -q --no-jit --jit Python env | grep -c 'PYTHONPERFSUPPORT=1\|NODE_OPTIONS')" = 1 ]
	run -2 opsis record --jit cobol true
	holds "$output" 'it takes all, ijit, itt, node'
}

@test "Node gets names and whole stacks, also from a script, and its map is removed" {
	setup_runtime node
	opsis record -q node "$WORKLOADS/app.js" 1
	has_named_generated_code
	is_split_75_25 three '[*^~]one'
	between 95 "$(percent_whole)" 100
	between 60 "$(stacks_matching '^[^;]+;_start;.*main [^;]*;[^;]*outer [^;]*;[^;]*(three|one) ')" 100
	[ -z "$(strays)" ]

	opsis record -q sh -c 'node -e 0; "$@"; true' - node "$WORKLOADS/mixed.js"
	has_named_generated_code
	between 95 "$(percent_whole)" 100
	has_clean_images
	[ -z "$(strays)" ]
}

@test "a map or log that the user asked Node for stays" {
	setup_runtime node
	opsis record -q node --perf-basic-prof-only-functions "$WORKLOADS/app.js" 0.3
	holds "$(strays)" /tmp/perf-
	remove_own_maps
	opsis record -q node --log_code -e 0
	rm isolate-*-v8.log
	NODE_OPTIONS=--perf-basic-prof opsis record -q node "$WORKLOADS/app.js" 0.3
	holds "$(strays)" /tmp/perf-
	remove_own_maps
}

@test "Node's own options keep their meaning" {
	setup_runtime node
	opsis record -q node --perf-basic-prof -e 'for (const end = Date.now() + 400; Date.now() < end;) /(a|b)+c/.test("ab".repeat(200))'
	remove_own_maps
	between 90 "$(generated_share ^RegExp:)" 100
	echo 'globalThis.made = 1' >snapshot.js
	node --snapshot-blob blob --build-snapshot snapshot.js
	echo 'console.log(made)' >main.js
	[ "$(opsis record -q node --snapshot-blob blob main.js)" = 1 ]
}

@test "Node's jitdump gives lines, with its map or alone" {
	local jit
	setup_runtime node
	for jit in --quiet --no-jit; do
		opsis record -q $jit node --perf-prof "$WORKLOADS/app.js" 0.7
		has_named_generated_code
		holds "$(json '.rows[0] | "\(.symbol) \(.file):\(.line)."' --debug-info)" "$WORKLOADS/app.js:4."
		has_clean_images
	done
}

@test "Node is left alone where our setting would abort it" {
	need_root
	setup_runtime node
	unshare -m true || skip "needs namespaces"
	mkdir empty
	cp "$WORKLOADS/app.js" .
	unshare -m sh -c 'mount --bind . /mnt && mount --bind -o ro empty /tmp && cd /mnt &&
		bin/opsis record -q node app.js 0.3'
	holds "$(opsis report)" 'unnamed in [anon:node]: Node wrote no map'
	run -127 opsis record -v chroot empty node
	holds "$output" 'Node is left alone: it could not write in empty/tmp'
}

@test "Node is left alone under a sandbox that is not given a /tmp" {
	need_sampling
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "[$NODE_OPTIONS]"\n' >bwrap
	chmod +x bwrap
	[ "$(opsis record -q env ./bwrap --ro-bind / / node)" = '[]' ]
	holds "$(opsis record -q ./bwrap --ro-bind / / --tmpfs /tmp node)" --perf-basic-prof
}

@test "PHP's JIT gets names and whole stacks, in both its modes" {
	setup_runtime php
	opsis record -q php "${PHP_JIT[@]}" -d opcache.jit=tracing "$WORKLOADS/app.php" 0.7
	has_named_generated_code
	is_split_75_25 three one
	between 95 "$(percent_whole)" 100
	between 70 "$(stacks_matching '^php;_start;.*;zend_execute;TRACE-[^;]*$')" 100
	opsis record -q sh -c '"$@"; true' - php "${PHP_JIT[@]}" -d opcache.jit=function "$WORKLOADS/app.php" 0.7
	has_named_generated_code
	between 95 "$(percent_whole)" 100
	opsis record -q php "$WORKLOADS/app.php" 0.3
	holds "$(opsis report)" 'are in the interpreter of PHP'
}

@test "PHP keeps its own settings" {
	local probe='echo ini_get("opcache.jit_debug"), " ", count(get_loaded_extensions());'
	setup_runtime php
	echo opcache.jit_debug=4 >php.ini
	[ "$(opsis record -q php -c php.ini -r "$probe")" = "132 $(php -r "$probe" | cut -d' ' -f2)" ]
}

@test "oneDNN's kernels get names, and most get whole stacks" {
	need_sampling
	need_x86
	compile sgemm.c sgemm -ldnnl || skip "needs libdnnl-dev"
	export OMP_NUM_THREADS=1
	opsis record -q sh -c './sgemm; true'
	has_named_generated_code
	between 60 "$(stacks_matching ';main;multiply;dnnl_sgemm;.*;jit_[^;]*$')" 100
	has_clean_images
	LD_PRELOAD=$PWD/bin/agents/libJitPI.so ASAN_OPTIONS=verify_asan_link_order=0 opsis record -q --no-jit ./sgemm
	has_named_generated_code
}

@test "Numba gets names and whole stacks" {
	need_sampling
	need_conda bin/numba
	opsis record -q "$CONDA/bin/python" "$WORKLOADS/jitted.py" 1 numba
	has_named_generated_code
	is_split_75_25 three one
	between 95 "$(percent_whole)" 100
	NUMBA_DEBUGINFO=1 opsis record -q "$CONDA/bin/python" "$WORKLOADS/jitted.py" 1 numba
	holds "$(json '.rows[0].file' --debug-info)" jitted.py
}

@test "Python 3.12 shows its functions with --jit python, as the report advises" {
	need_sampling
	need_conda bin/python
	opsis record -q "$CONDA/bin/python" "$WORKLOADS/jitted.py" 0.5
	holds "$(opsis report)" "'opsis record --jit python'"
	opsis record -q --jit python "$CONDA/bin/python" "$WORKLOADS/jitted.py" 1
	between 62 "$(stacks_matching ';_start;.*;py::main:[^;]*;.*;py::three:')" 80
	lacks "$(opsis report)" 'interpreter of Python'
	[ -z "$(strays)" ]
}

@test ".NET gets names and whole stacks with --jit dotnet" {
	local dotnet=$CONDA/lib/dotnet
	need_sampling
	need_conda lib/dotnet/dotnet
	export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
	"$dotnet/dotnet" "$dotnet"/sdk/*/Roslyn/bincore/csc.dll -nologo -optimize -out:App.dll "$WORKLOADS/App.cs" \
		-lib:"$(echo "$dotnet"/packs/Microsoft.NETCore.App.Ref/*/ref/*)" -r:System.Runtime.dll,System.Console.dll
	echo '{"runtimeOptions": {"rollForward": "LatestMajor",
		"framework": {"name": "Microsoft.NETCore.App", "version": "6.0.0"}}}' >App.runtimeconfig.json
	opsis record -q --jit dotnet "$dotnet/dotnet" App.dll 2000
	has_named_generated_code
	is_split_75_25 App::Three App::One
	between 95 "$(percent_whole)" 100
	[ -z "$(strays)" ]
}

@test "Erlang gets names with --jit erlang, and lines from its dump" {
	need_sampling
	need_conda bin/escript
	PATH=$CONDA/bin:$PATH opsis record -q --jit erlang escript "$WORKLOADS/app.erl" 2000
	has_named_generated_code
	is_split_75_25 :three/ :one/
	[ -z "$(strays)" ]
	PATH=$CONDA/bin:$PATH ERL_FLAGS='+JPperf true' opsis record -q escript "$WORKLOADS/app.erl" 1000
	rm "/tmp/jit-$(json '.rows[0].pid' --by process --process beam.smp).dump"
	remove_own_maps
	between 5 "$(json '.rows[0].line' --debug-info)" 6
}

@test "Julia gets names, lines and whole stacks with --jit julia, and leaves no dump" {
	need_sampling
	need_conda bin/julia
	HOME=$PWD opsis record -v --jit julia "$CONDA/bin/julia" "$WORKLOADS/app.jl" 3000 2>said
	has_named_generated_code
	is_split_75_25 julia_three julia_one
	between 95 "$(percent_whole)" 100
	holds "$(json '.rows[0].file' --debug-info)" .jl
	[ ! -e .debug ]
	[ ! -e "$(sed -n 's/.*JITDUMPDIR=//p' said)" ]
}
