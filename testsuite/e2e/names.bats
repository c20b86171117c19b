# Where names come from, and where they must not.

load common

record_plugin() {
	need_sampling
	compile loader.c loader
	opsis record ./loader ./libplugin.so
}

compile_plugin() { compile plugin.c "${LIBRARY:-libplugin.so}" -shared -fPIC "$@"; }

hidden_function() {
	printf '[libplugin.so+0x%x]' "0x$(nm libplugin.so | awk '/plugin_hidden/ { print $1 }')"
}

@test "stripped code is grouped by its unwind entry, not charged to a neighbour" {
	local name
	COMPILER=clang compile_plugin -fuse-ld=lld
	name=$(hidden_function)
	strip libplugin.so
	record_plugin
	between 70 "$(percent_of "$name")" 80
	between 20 "$(percent_of plugin_before)" 30
	holds "$(opsis report)" 'unnamed in libplugin.so: it is stripped'
}

@test "stripped code with no unwind entry is unknown" {
	compile_plugin -s -fno-asynchronous-unwind-tables -fno-unwind-tables
	record_plugin
	between 70 "$(percent_of '[unknown]')" 80
}

split_off_debug_file() {
	mkdir -p .debug
	objcopy --only-keep-debug libplugin.so .debug/plugin.debug
	objcopy --strip-all --add-gnu-debuglink=.debug/plugin.debug libplugin.so
}

@test "a debug link is followed, and checked by build id or by checksum" {
	local id
	for id in sha1 none; do
		LIBRARY=other.so compile_plugin -g -DPREFIX=other -Wl,--build-id=$id
		compile_plugin -g -Wl,--build-id=$id
		split_off_debug_file
		record_plugin
		between 70 "$(percent_of plugin_hidden)" 80
		holds "$(json '.rows[0].file' --debug-info)" /plugin.c

		objcopy --only-keep-debug other.so .debug/plugin.debug
		record_plugin
		lacks "$(opsis report)" _hidden
	done
}

@test "a debug file is found by build id" {
	need_sampling
	compile split.c split
	opsis record ./split 100
	# Only libc6-dbg has this local name.
	holds "$(folded)" ';__libc_start_call_main;main;'
}

@test "MiniDebugInfo is merged with .dynsym" {
	compile_plugin
	objcopy --only-keep-debug libplugin.so mini
	objcopy --strip-all --keep-symbol=plugin_hidden mini
	xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz libplugin.so
	record_plugin
	between 70 "$(percent_of plugin_hidden)" 80
	between 20 "$(percent_of plugin_before)" 30
}

@test "PLT stubs are named from relocations, in each kind of PLT" {
	local flags
	need_sampling
	need_x86
	for flags in -pie "-fcf-protection -Wl,-z,ibtplt" -m32 -fuse-ld=lld -Wl,-z,now; do
		echo "flags: $flags"
		# shellcheck disable=SC2086 # Several flags.
		compile shapes.c shapes $flags
		opsis record -F 4000 ./shapes through_plt
		# On some processors, one run in six has no sample in a stub of one instruction.
		for _ in {1..12}; do
			[ "$(samples_of labs@plt)" = 0 ] || break
			opsis record -F 4000 ./shapes through_plt
		done
		between 1 "$(samples_of labs@plt)" 1e6
		[ "$(json '[.rows[] | select(.samples > 3 and (.symbol | test("(?<!^labs)@plt$")))] | length')" = 0 ]
	done
}

@test "the vDSO has its own image and names" {
	local flags
	need_sampling
	need_x86
	for flags in -m64 -m32; do
		compile shapes.c shapes $flags
		opsis record ./shapes in_vdso
		between 5 "$(json '.rows[] | select(.image == "[vdso]").percent' --images)" 100
		between 98 "$(stacks_matching 'clock_gettime|__kernel_vsyscall|\[vdso\+' --image '[vdso]')" 100
	done
}

@test "libraries that take turns at one address keep their own samples" {
	need_sampling
	LIBRARY=one.so compile_plugin -DPREFIX=one
	LIBRARY=two.so compile_plugin -DPREFIX=two
	compile loader.c loader
	[ "$(opsis record ./loader ./one.so ./two.so ./two.so | uniq | wc -l)" = 1 ]
	between 21 "$(percent_of one_hidden)" 29
	between 46 "$(percent_of two_hidden)" 54
}

@test "a file rewritten in place between two uses keeps both sets of names" {
	local id
	need_sampling
	compile loader.c loader
	for id in sha1 none; do
		LIBRARY=one.so compile_plugin -DPREFIX=one -Wl,--build-id=$id
		LIBRARY=two.so compile_plugin -DPREFIX=two -Wl,--build-id=$id
		opsis record sh -c 'cat one.so >x.so; ./loader ./x.so; cat two.so >x.so; ./loader ./x.so'
		between 33 "$(percent_of one_hidden)" 42
		between 33 "$(percent_of two_hidden)" 42
	done
}

@test "names outlast the binary, and lines are never taken from another" {
	compile_plugin -g
	record_plugin
	compile_plugin -g -DPREFIX=other
	between 70 "$(percent_of plugin_hidden --debug-info --inline)" 80
	[ "$(json '.rows[0].line' --debug-info)" = 0 ]
	holds "$(opsis report --debug-info)" 'has changed since it was recorded'
	rm libplugin.so
	between 70 "$(percent_of plugin_hidden)" 80
}

@test "a crash while reading symbols costs one image's names" {
	local recorder
	need_sampling
	compile_plugin
	compile loader.c loader
	compile split.c split
	mkfifo go
	in_background opsis record -e cpu-clock:u sh -c 'read -r _ <go; ./loader ./libplugin.so; touch half; read -r _ <go; ./split 300'
	recorder=$!
	wait_until opsis report
	pkill -KILL -P $recorder -x opsis-symbols
	echo >go
	wait_until test -e half
	echo >go
	wait $recorder
	between 150 "$(samples_of sixty)" 300
	between 650 "$(json .quality.samples)" 1100
}

@test "two programs with one path, size and mtime, and no build id, keep their own names" {
	need_sampling
	compile loader.c loader
	LIBRARY=one.so compile_plugin -DPREFIX=one -Wl,--build-id=none
	LIBRARY=two.so compile_plugin -DPREFIX=two -Wl,--build-id=none
	touch -d @1 one.so two.so
	opsis record sh -c 'cp -p one.so x.so; ./loader ./x.so; cp -p two.so x.so; ./loader ./x.so'
	between 33 "$(percent_of one_hidden)" 42
	between 33 "$(percent_of two_hidden)" 42
}
