#!/usr/bin/env bats
# opreport against OProfile's own reports. doc/oprofile.md lists each difference that is allowed.
# shellcheck disable=SC2154 # common.bash sets $scratch.

load common

# Attributes in order, and one form for empty elements.
canonical() { if [[ $1 == *.xml ]]; then xmllint --c14n -; else cat; fi; }

# matches FILE [ARGUMENT]..., in a session's folder. $theirs and $ours are sed scripts.
matches() {
	opreport "${@:2}" 2>/dev/null | sed "${ours:-}" | canonical "$1" >"$scratch/ours"
	sed "${theirs:-}" "expected/$1" | canonical "$1" >"$scratch/theirs"
	[ -s "$scratch/theirs" ]
	diff "$scratch/theirs" "$scratch/ours"
}

enter() {
	need_oprofile_data
	cd "$OPROFILE_DATA/$1" || return
}

# Those that every session has. The arguments are added to each.
matches_symbol_reports() {
	matches symbols.txt archive:archive -l "$@"
	matches debug-info.txt archive:archive -l -g "$@"
	matches details.txt archive:archive -d "$@"
	matches symbols.xml archive:archive -X -l "$@"
	matches details.xml archive:archive -X -d -g "$@"
}

@test "opreport equals OProfile's on a plain, a call-graph and two separated sessions" {
	for name in flat callgraph threads wide; do
		enter $name
		matches summary.txt archive:archive
		matches_symbol_reports
	done
	matches merged.txt archive:archive -l -m all
	matches one-cpu.txt archive:archive -l cpu:1
	enter threads
	matches merged.txt archive:archive -l -m all
	matches one-thread.txt archive:archive -l tid:21791
	enter callgraph
	matches callgraph.txt archive:archive -c
	matches callgraph.xml archive:archive -c -X
	enter flat
	matches previous-symbols.txt archive:archive session:previous -l
	matches accumulated.txt archive:archive -l -a -w
	matches diff.txt -l '{' archive:archive session:previous '}' '{' archive:archive '}'
	matches diff.txt -l archive:archive '{' session:previous '}' '{}'
}

@test "opreport equals OProfile's with a library, but for the stub's samples that OProfile drops" {
	enter shlib
	matches summary.txt archive:archive
	matches library-only.txt archive:archive -l 'lib-image:*libwork.so'
	[ "$(opreport archive:archive -l -n 2>/dev/null | grep @plt)" = \
		"95        9.4716  app                      work_tiny@plt" ]

	without_stub=(-e work_tiny@plt)
	ours='s/-e work_tiny@plt //; s/ excludesymbols="work_tiny@plt"//'
	matches_symbol_reports "${without_stub[@]}"
	matches exclude-dependent.txt archive:archive -l -x "${without_stub[@]}"
	theirs="s,/opt/ref/out/shlib,$(pwd -P)," matches long-names.txt archive:archive -l -f "${without_stub[@]}"
}

@test "opreport equals OProfile's on generated code, but for the code that was never announced" {
	enter jit
	matches summary.txt archive:archive

	# 95 of the 471 samples that OProfile gives to jit_alpha lie past its end.
	fewer='s/471      60.0000/376      47.8981/'
	unknown='95       12.1019  21826.jo                 [unknown]'
	theirs="$fewer; \$a $unknown" matches symbols.txt archive:archive -l
	theirs="$fewer; \$a ${unknown/21826/(no location information)   21826}" \
		matches debug-info.txt archive:archive -l -g
	theirs="$fewer; s/79.8301/100.000/; /7f4e21719044/d
		\$a 0000000000000000 $unknown\\n  00007f4e21719044 95       100.000" \
		matches details.txt archive:archive -d

	count='<count>\n95</count>'
	in_xml='s/^471</376</; /<symboldata  id="0"/i <symboldata id="3" name="[unknown]"/>'
	theirs="$in_xml
		/<\\/module>/i <symbol idref=\"3\">\\n$count\\n</symbol>" \
		matches symbols.xml archive:archive -X -l
	# The bytes of jit_alpha end where it does. OProfile has none for the last function of a .jo.
	detail='<detaildata id="0" vmaoffset="00007f4e21719044">\n<count class="">\n95</count>\n</detaildata>'
	theirs="$in_xml
		/<\\/module>/i <symbol idref=\"3\" detaillo=\"0\" detailhi=\"0\">\\n$count\\n</symbol>
		/idref=\"1\"/s/detailhi=\"1\"/detailhi=\"0\"/
		/7f4e21719044/,+3d
		/<\\/detailtable>/i <symboldetails id=\"3\">\\n$detail\\n</symboldetails>
		s,^\\(480FAFC048FFCF75F7C3\\)0*</bytes>,\\1</bytes>\\n<bytes id=\"2\">\\n\\1</bytes>," \
		matches details.xml archive:archive -X -d -g

	# OProfile misses the .jo that its own archive holds, so both copies have to go.
	cp -r archive expected "$scratch"
	cd "$scratch"
	chmod -R u+w archive expected
	find archive -name '*.jo' -delete
	matches symbols-without-jo.txt archive:archive -l
}

@test "gprof reads the histogram and the arcs of an OProfile session" {
	enter callgraph
	opgprof archive:archive -o "$scratch/gmon.out"
	run -0 gprof -b -p archive/opt/ref/callgraph/callgraph "$scratch/gmon.out"
	[ "$(awk '$1 ~ /^[0-9]/ { print $NF, $3 + 0, $4 }' <<<"$output" | xargs)" = \
		"leaf 445 445 middle 75 374 parse 0 279 render 0 170 descend 0 71" ]

	enter shlib
	holds "$(opgprof archive:archive -o "$scratch/gmon.out" 2>&1)" "95 of the samples are left out"
	run -0 gprof -b -p archive/opt/ref/shlib/app "$scratch/gmon.out"
	[ "$(awk '$1 ~ /^[0-9]/ { print $NF, $3 + 0 }' <<<"$output" | xargs)" = "scramble 188 call_often 54" ]
}

@test "a session with arcs has one-frame stacks, and points to opreport for its call graph" {
	enter callgraph
	[ "$(folded archive:archive | sort | xargs)" = "callgraph;leaf 445 callgraph;middle 75" ]
	run -1 opsis report --callgraph archive:archive
	holds "$output" "'opreport -c' shows them"
}
