# One recording of a stripped program, for the tests of naming it later and of archiving it.
#   $made/opsis_data  the session       $made/app        the stripped program, where it ran
#   $made/whole       it, unstripped    $made/app.debug  its debug file
#   $made/src         its sources; the debug information has them in /built/here

setup_file() {
	export made=$BATS_FILE_TMPDIR
	is_root || [ "$(paranoia)" -le 2 ] || return 0
	cd "$made" || return
	mkdir src
	cp --no-preserve=mode "$WORKLOADS"/{inlined.cc,spin.h} src/
	sed -i 's/SPIN(\([13]\)00)/SPIN(\10)/' src/inlined.cc
	echo 'const char *secret = "constant-in-the-binary";' >>src/inlined.cc
	g++ -O2 -g -fno-optimize-sibling-calls -fdebug-prefix-map="$made/src=/built/here" "$made/src/inlined.cc" -o whole
	objcopy --only-keep-debug whole app.debug
	strip whole -o app
	"$OPSIS_BUILD/opsis" record -F 5000 ./app 2>/dev/null
}

# Work on a copy of the session.
take_session() {
	need_sampling
	unset DEBUGINFOD_URLS
	cp -r "$made/opsis_data" .
}

build_id() { readelf -n "$1" | sed -n 's/.*Build ID: //p'; }

# in_build_id_tree FILE TREE
in_build_id_tree() {
	local id
	id=$(build_id "$1")
	install -D "$1" "$2/.build-id/${id:0:2}/${id:2}.debug"
}

hottest_place() { json '.rows[0] | "\(.symbol) \(.file):\(.line)"' --debug-info --inline "$@"; }

# Names of leaves and callers, an inlined call and its line.
is_fully_named() {
	between 80 "$(stacks_matching ';_start;.*;main;geometry::outer' "$@")" 100
	holds "$(hottest_place "$@")" 'innermost() /built/here/inlined.cc:9'
}
