#!/usr/bin/env bats
# opannotate, against what OProfile printed for the same sessions.

load common

# annotated SESSION OPTION...: with the paths that OProfile had.
annotated() (
	cd "$OPROFILE_DATA/$1" || return
	set -o pipefail
	opannotate archive:archive "${@:2}" 2>"${scratch?}/notes" | sed "s|$(pwd -P)/|/opt/ref/out/$1/|"
)
sources() { annotated "$1" -s -d src -b "/opt/ref/$1" "${@:2}"; }
expected() { cat "$OPROFILE_DATA/$1/expected/annotate-$2.txt"; }
less_command() { grep -v '^ \* Command line'; }
files() { sed -n 's|.*Total samples for file : ".*/\(.*\)"|\1|p' | xargs; }

@test "source, assembly and mixed listings are OProfile's" {
	need_oprofile_data
	need_x86
	for session in flat callgraph threads wide; do
		diff <(sources $session) <(expected $session source)
		diff <(annotated $session -a) <(expected $session assembly)
	done
	diff <(sources jit) <(expected jit source)
	diff <(sources flat -a | less_command) <(expected flat mixed | less_command)
}

@test "the samples in a stub count, and without them the listings are OProfile's" {
	need_oprofile_data
	need_x86
	holds "$(annotated shlib -a)" "<work_tiny@plt>: /* work_tiny@plt total:     95  9.4716 */"
	diff <(sources shlib -e work_tiny@plt | less_command) <(expected shlib source | less_command)
	diff <(annotated shlib -a -e work_tiny@plt | less_command) <(expected shlib assembly | less_command)
}

@test "code that was not registered is not charged to the method before it" {
	need_oprofile_data
	need_x86
	annotated jit -a >ours
	diff <(head -n -8 ours) <(expected jit assembly | sed '/:\t\.\.\.$/d; s/   471 60.0000/   376 47.8981/')
	[ "$(tail -n 1 ours)" = $'    95 12.1019 :    7f4e21719044:\t' ]
}

@test "thresholds, filters and merging choose what is listed" {
	need_oprofile_data
	[ "$(sources shlib | files)" = "lib.c app.c" ]
	[ "$(sources shlib -t 50 | files)" = lib.c ]
	[ "$(sources shlib -x | files)" = app.c ]
	[ "$(sources shlib --include-file 'a*.c' | files)" = app.c ]
	[ "$(sources shlib --include-file shlib --exclude-file app.c | files)" = lib.c ]
	holds "$(sources shlib -i work_hash)" "/* work_hash total:    314 100.000 */"
	holds "$(sources threads -m all)" "/* spin_common total:    378 33.4513 */"
	[ "$(annotated flat -a -t 20 | grep -c ' total: ')" = 2 ]
}

@test "--output-dir keeps line numbers, and never overwrites a source" {
	need_oprofile_data
	mkdir src
	cp "$OPROFILE_DATA/flat/src/flat.c" src
	[ -z "$(annotated flat -s -d "$PWD/src" -b /opt/ref/flat -o "$PWD/out")" ]
	diff <(head -n "$(wc -l <src/flat.c)" "out$PWD/src/flat.c") <(expected flat source | grep '^.\{14\} :')
	holds "$(tail -n 9 "out$PWD/src/flat.c")" "Output annotated source file"
	run -1 annotated flat -s -d "$PWD/src" -b /opt/ref/flat -o /
	holds "$(cat notes)" "is the source itself"
	cmp src/flat.c "$OPROFILE_DATA/flat/src/flat.c"
}

@test "a missing source leaves its counts by line, and a note says where opannotate looked" {
	need_oprofile_data
	holds "$(annotated flat -s -d nowhere)" "   317 43.4247 :/* line 24 */"
	holds "$(cat notes)" "no folder of --search-dirs has /opt/ref/flat/flat.c"
}

@test "--objdump-params takes the options that mean something here" {
	need_oprofile_data
	need_x86
	run -0 annotated flat -a --objdump-params '-M intel -l'
	holds "$output" "div    rcx"
	holds "$output" ":/opt/ref/flat/flat.c:24"
	run -2 annotated flat -a --objdump-params --reloc
	holds "$(cat notes)" "takes only -M OPTIONS"
}

@test "options that do not go together are refused" {
	run -2 opannotate
	holds "$output" "choose --source, --assembly or both"
	run -2 opannotate -s -b /build
	run -2 opannotate -a -o out
	run -2 opannotate -a --exclude-file a.c
	run -2 opannotate -s --objdump-params -C
}
