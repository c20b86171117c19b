# The README, the manual and the man pages say what is so. manual.py takes their examples out.

load common
load jit

manual() { python3 "$BATS_TEST_DIRNAME/manual.py" "$@" 3>&-; }

examples() { manual examples "$SOURCES/$1"; }

build_app() {
	need_slow
	need_sampling
	compile server.c app -g -I"$SOURCES/libitt" bin/agents/libopsis-itt.a
}

# record_in FOLDER...
record_in() {
	local folder
	for folder; do opsis record -q --session-dir "$folder" ./app; done
}

@test "links lead somewhere" {
	manual links "$SOURCES"/*.md "$SOURCES"/doc/*.{md,scd} "$SOURCES"/testsuite/{,sessions/}README.md
}

@test "the README leads to each page, and each page is installed" {
	local page
	for page in "$SOURCES"/doc/*.md; do
		grep -qF "(doc/${page##*/}" "$SOURCES/README.md" || holds 'the README' "$page"
		holds "$(cat "$SOURCES/doc/Fragment.am")" "doc/${page##*/}"
	done
}

@test "each heading in troubleshooting is a text of the program's" {
	local heading
	# The one that is left out is Node's.
	sed -n '/Check failed/d; s/^### //p' "$SOURCES/doc/troubleshooting.md" >headings
	[ "$(wc -l <headings)" -ge 20 ]
	strings bin/opsis >texts
	while read -r heading; do
		grep -qF -- "$heading" texts || holds 'the program' "$heading"
	done < <(sed -E 's/ (N|PATH)$//' headings)
}

@test "quoted commands have only options that exist" {
	need_slow
	opsis --help | grep -oE '^  [a-z]+ |\bo(p[a-z]+|count)\b' | grep -vx 'opsis\|options' | while read -r command; do
		opsis "$command" --help | sed -n '/^Examples:/,$p'
	done >help
	manual options help "$SOURCES"/README.md "$SOURCES"/doc/*.{md,scd}
}

@test "the README" {
	local command
	build_app
	cp "$WORKLOADS/big.cc" .
	examples README.md
	[ -s profile.html ]
	# These would install packages, and run this very test.
	while read -r command; do
		holds "$("$SOURCES/build.sh" 2>&1 || true)" "  $command  "
	done < <(grep -oP '\./build\.sh \K[a-z-]+' "$SOURCES/README.md")
}

@test "a first profile" {
	build_app
	cp "$SOURCES/doc/primes.c" .
	examples doc/first-profile.md
	[ "$(./primes)" = 7837 ]
}

@test "annotating" {
	build_app
	record_in opsis_data
	manual commands "$SOURCES/doc/annotate.md"
}

@test "comparing" {
	build_app
	cp app benchmark
	opsis record -q --session-dir baseline ./app 240
	examples doc/diff.md
}

@test "exports" {
	build_app
	need_program go
	SERVER_IDLES=1 record_in opsis_data
	examples doc/exports.md
}

@test "the HTML page" {
	build_app
	record_in opsis_data old new
	examples doc/html.md
}

@test "sharing" {
	build_app
	mkdir -p releases/7.2
	HOME=$PWD examples doc/sharing.md
}

@test "JIT runtimes" {
	need_slow
	need_sampling
	need_program node
	need_program javac
	cp "$WORKLOADS/app.js" .
	javac -d . "$WORKLOADS/App.java"
	examples doc/generated-code.md
	holds "$(opsis report)" App.three
}

@test "embedded images" {
	build_app
	python3 "$WORKLOADS/make_ppe.py" cell_app fft blur
	examples doc/embedded-images.md
}

@test "regions" {
	build_app
	cp app server
	examples doc/regions.md
}

@test "markers" {
	need_slow
	need_sampling
	make -s -C "$OPSIS_BUILD" install DESTDIR="$PWD/root" >/dev/null
	# shellcheck disable=SC2016 # The marks of a block of code.
	sed -n '/^```c/,/^```$/{/```/d; s/^#include.*/&\nvoid work(void) {}\nint main(void) {/; p}' "$SOURCES/doc/markers.md" >app.c
	echo '}' >>app.c
	PKG_CONFIG_PATH=$(dirname "$(find "$PWD/root" -name opsis-pt.pc)") PKG_CONFIG_SYSROOT_DIR=$PWD/root examples doc/markers.md
	[ "$(json '.rows[] | "\(.name) \(.count)"' --regions)" = '3 1' ]
}

@test "marks by breakpoint" {
	need_slow
	need_sampling
	need_x86
	[ -d /sys/bus/event_source/devices/breakpoint ] || skip "needs hardware breakpoints"
	[ ! -d /sys/bus/event_source/devices/intel_pt ] || skip "Processor Trace would be used"
	compile marking.c app "$WORKLOADS/foreign_mark.S"
	examples doc/breakpoints.md
}

@test "counting" {
	need_slow
	need_sampling
	examples doc/counting.md
}

@test "long runs" {
	build_app
	mkdir -p var/spool/profiles
	examples doc/long-runs.md
	gzip -t var/spool/profiles/*Z.pb.gz
}

@test "coming from OProfile" {
	build_app
	examples doc/oprofile.md
	record_in var/lib/oprofile saved saved monday/opsis_data tuesday/oprofile_data
	examples doc/importing.md
}

@test "coming from perf" {
	build_app
	need_program perf
	export HOME=$PWD
	perf record -q ./app
	examples doc/perf.md
}
