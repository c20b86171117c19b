#!/usr/bin/env bats
# opsis archive and oparchive.
# shellcheck disable=SC2154 # sharing.bash sets $made.

load common
load sharing
load jit
load embedded

# All that the options lead to, in folders that the test can then delete.
gather() {
	take_session
	mkdir found
	cp -rp "$made/app.debug" "$made/src" found/
	found=(--debug-dir found --source-map /built/here=found/src)
}

views() {
	folded --inline "$@"
	opsis report --format csv --debug-info --inline "$@" 2>/dev/null | sed 's|found/src|/built/here|'
}

# Run a command while the recorded program is away.
without_program() {
	local status=0
	mv "$made/app" "$made/away"
	"$@" || status=$?
	mv "$made/away" "$made/app"
	return $status
}

@test "an archive gives the same reports with the originals deleted, and reading it writes nothing" {
	gather
	expected=$(views "${found[@]}")
	opsis archive -o all.zip --sources "${found[@]}"
	rm -r found opsis_data
	[ "$(stat -c %a all.zip)" = 600 ]
	python3 -m zipfile -t all.zip

	before=$(disk_state)
	[ "$(without_program views --session-dir all.zip)" = "$expected" ]
	is_fully_named archive:all.zip
	run -0 without_program opsis annotate --session-dir all.zip --source --assembly
	holds "$output" '// the hot line'
	holds "$output" 'call'
	lacks "$output" newer
	holds "$(opsis diff --format csv all.zip all.zip)" geometry::outer
	[ "$(disk_state)" = "$before" ]

	run -1 opsis report all.zip
	holds "$output" "write '--session-dir all.zip'"

	opsis import all.zip --session-dir imported
	[ "$(folded --session-dir imported | sort)" = "$(folded archive:all.zip | sort)" ]

	without_program opsis archive -o again.zip --sources --session-dir all.zip
	python3 -m zipfile -e again.zip unpacked
	holds "$(without_program opsis annotate --session-dir unpacked)" '// the hot line'
}

@test "an archive holds no data of the programs, and no sources unless asked" {
	gather
	opsis archive -o all.zip --debug-dir "$made/whole" --source-map /built/here=found/src
	python3 -m zipfile -e all.zip unpacked
	grep -q constant-in-the-binary "$made/app"
	grep -rq geometry unpacked
	run -1 grep -r -e constant-in-the-binary -e 'the hot line' unpacked
}

@test "what is missing is told, and costs only its own detail" {
	take_session
	run -0 without_program opsis archive -o all.zip
	holds "$output" "the archive lacks the code of app: there is no $made/app"
	is_fully_named --session-dir all.zip --debug-dir "$made/app.debug"
	run -0 opsis archive --list --debug-dir "$made/app.debug"
	holds "$output" "$made/app"$'\n'"$made/app.debug"
}

@test "a failed archive leaves the old file and nothing else" {
	take_session
	echo old >all.zip
	before=$(disk_state)
	run -1 bash -c 'trap "" XFSZ; ulimit -f 8; opsis archive -o all.zip'
	run -1 bash -c 'trap "" XFSZ; ulimit -f 8; oparchive --session-dir opsis_data -o new/tree'
	run ! bash -c 'ulimit -c 0 -f 8; oparchive --session-dir opsis_data -o new/tree'
	run -1 opsis archive -o absent/all.zip
	run -1 opsis archive -o all.zip no-such-image
	run -2 opsis archive
	[ "$(disk_state)" = "$before" ]
	run -1 opsis archive -o /dev/full
}

@test "a cut, damaged or foreign archive is refused, and its names are never paths" {
	gather
	opsis archive -o - "${found[@]}" image:app lib-image:app >all.zip
	head -c 2000 all.zip >cut.zip
	run -1 opsis report --session-dir cut.zip
	holds "$output" 'cut.zip is not an opsis archive, or is cut short'
	python3 - <<-'END'
		import zipfile
		with zipfile.ZipFile("all.zip", "a") as archive:
		    archive.writestr("../escaped", "x")
		    debug = next(m for m in archive.infolist() if m.filename.startswith("debug/"))
		with zipfile.ZipFile("other.zip", "w") as archive:
		    archive.writestr("hello", "x")
		data = bytearray(open("all.zip", "rb").read())
		data[debug.header_offset + 500] ^= 0xff
		open("damaged.zip", "wb").write(data)
	END
	run -1 opsis report --session-dir other.zip
	run -0 opsis report --debug-info --session-dir damaged.zip
	holds "$output" 'is damaged in the archive'
	holds "$output" geometry::outer
	mkdir inner
	(cd inner && oparchive -o tree archive:../all.zip)
	[ -z "$(find . -name escaped)" ]
}

@test "oparchive lays out a session of opsis as OProfile would, and opreport reads it back" {
	gather
	expected=$(views "${found[@]}")
	oparchive --session-dir opsis_data -o tree "${found[@]}"
	oparchive --session-dir opsis_data -o tree "${found[@]}"
	run -1 oparchive --session-dir opsis_data -o found
	holds "$output" 'neither empty nor an archive'
	rm -r found opsis_data
	cmp "$made/app" "tree$made/app"
	[ -z "$(find tree -perm /077 -o -name '.draft*')" ]
	[ "$(without_program views archive:tree)" = "$expected" ]
	holds "$(without_program opreport -l -g archive:tree)" 'inlined.cc:'
}

@test "a specification and -x leave other samples and files out" {
	take_session
	oparchive --session-dir opsis_data -x -o tree
	[ "$(json '[.rows[].image] | join(" ")' --images archive:tree)" = "$made/app" ]
	[ "$(folded archive:tree)" = "$(folded --image app)" ]
	[ -z "$(find tree -name 'libc*')" ]
}

@test "oparchive keeps the reports of real OProfile sessions, JIT names too" {
	need_slow
	need_oprofile_data
	for name in flat callgraph shlib jit threads; do
		cp -r "$OPROFILE_DATA/$name/archive" original
		chmod -R u+w original
		expected=$(opreport -l -g archive:original && opreport -c archive:original 2>&1 | grep -v ^opsis:)
		oparchive -o "$name" archive:original
		opsis archive -o "$name.zip" archive:original
		rm -r original
		for copy in "$name" "$name.zip"; do
			diff <(echo "$expected") <(opreport -l -g "archive:$copy" && opreport -c "archive:$copy" 2>&1 | grep -v ^opsis:)
		done
	done
	holds "$(opreport -l archive:jit)" jit_alpha
	cmp "$OPROFILE_DATA/shlib/archive/opt/ref/shlib/libwork.so" shlib/opt/ref/shlib/libwork.so

	oparchive -o flat "archive:$OPROFILE_DATA/flat/archive" session:previous
	[ "$(opreport -l archive:flat session:previous)" = "$(opreport -l "archive:$OPROFILE_DATA/flat/archive" session:previous)" ]
	[ "$(opreport -l archive:flat)" != "$(opreport -l archive:flat session:previous)" ]
}

@test "generated code keeps its names, lines and instructions in both forms" {
	need_slow
	build_toy
	toy ijit split
	expected=$(views && opsis annotate --assembly --image '[jit*')
	opsis archive -o all.zip
	oparchive --session-dir opsis_data -o tree
	rm -r opsis_data toy
	for copy in all.zip tree; do
		diff <(echo "$expected") <(views "archive:$copy" && opsis annotate --assembly --image '[jit*' "archive:$copy")
	done
}

@test "embedded images, and two versions of a file with no build id, are archived apart" {
	need_slow
	need_sampling
	payload a
	{ head -c 4096 /dev/zero && cat a.so; } >bundle
	compile private_loader.c placer
	compile loader.c loader
	mkdir kept
	compile plugin.c kept/x.so -g -fPIC -shared -DPREFIX=one -Wl,--build-id=none
	compile plugin.c two.so -g -fPIC -shared -DPREFIX=two -Wl,--build-id=none
	opsis record sh -c './placer from_offset bundle:4096; cp -p kept/x.so .; ./loader ./x.so; rm x.so; cp -p two.so x.so; ./loader ./x.so'
	expected=$(views --image-path kept)
	[ "$(grep -cE 'plugin.c,.*(one|two)_hidden|(one|two)_hidden.*plugin.c' <<<"$expected")" -ge 2 ]
	opsis archive -o all.zip --image-path kept
	oparchive --session-dir opsis_data -o tree --image-path kept
	rm -r opsis_data kept bundle ./*.so
	for copy in all.zip tree; do
		diff <(echo "$expected") <(views "archive:$copy")
	done
}

@test "rows that tie are in the order of their names, however they were stored" {
	echo image,embedded_offset,address,samples >samples.csv
	printf 'int %s(void) { return %d; }\n' main 0 zebra 1 aardvark 2 | gcc -xc - -o ties
	nm -n ties | sed -nE 's/^(\w+) T (main|zebra|aardvark)$/ties,0,0x\1,5/p' >>samples.csv
	opsis import samples.csv
	[ "$(json '[.rows[].symbol] | join(" ")')" = "aardvark main zebra" ]
	[ "$(opsis diff --format csv opsis_data opsis_data | cut -d, -f1 | xargs)" = "symbol aardvark main zebra" ]
}
