#!/usr/bin/env bats
# opreport, opgprof and XML on sessions that opsis recorded or imported.

load common

# imported SYMBOL=SAMPLES..., of the file app, into OProfile's folder.
imported() {
	for pair; do
		echo "app,0,0x$(nm app | awk -v name="${pair%=*}" '$3 == name { print $1 }'),${pair#*=}"
	done >samples.csv
	opsis import --session-dir oprofile_data samples.csv
}

names() { opreport -l -n "$@" 2>/dev/null | sed 's/^[^ ]* *[^ ]* *//' | paste -sd ' '; }
xpath() { xmllint --xpath "$1" -; }

# arc CALLER CALLEE: its samples, from the callee's block on stdin.
arc() {
	awk -v caller="$1" -v callee="$2" '/^---/ { count = 0 } /^  / && $NF == caller { count = $1 }
		/^[0-9]/ && $NF == callee { print count }'
}

@test "arcs come from whole stacks, and recursion counts once" {
	need_sampling
	compile recursing.c app -g
	opsis record --session-dir oprofile_data ./app
	opreport -c -x >graph
	deep=$(arc descend leaf <graph) shallow=$(arc main leaf <graph)
	between 2 "$((10 * deep / shallow))e-1" 4.5
	between "$deep" "$(arc descend descend <graph)" $((deep + 5))
	own=$(samples_of leaf --session-dir oprofile_data)
	# A sample in the stub that it calls has leaf on its stack too.
	calls=$((deep + shallow))
	between "$own" $calls $((own + 5))

	opsis report --session-dir oprofile_data --format xml --callgraph --debug-info --image app >graph.xml
	leaf='//symbol[@idref = //symboldata[@name = "leaf"]/@id]'
	[ "$(xpath "sum($leaf/callers/symbol/count)" <graph.xml)" = $calls ]
	holds "$(xpath 'string(//symboldata[@name = "leaf"]/@file)' <graph.xml)" recursing.c

	opgprof ./app
	[ "$(gprof -b -p app | awk '$NF == "leaf" { print $3 + 0, $4 }')" = "$own $calls" ]
	holds "$(gprof -b -q app)" "$shallow/$calls"
}

@test "threads get columns only if they were recorded apart, and along one axis" {
	need_sampling
	compile threads.c app
	operf -t -c ./app
	run -0 --separate-stderr opreport -l -m cpu -x
	[ "$(grep -c '^Processes with a thread ID of' <<<"$output")" -ge 3 ]
	[ "$(opreport -l -m cpu,tid | grep -c '^Processes with a thread group ID of')" = 2 ]
	holds "$(opreport -l -m all -x -t 5 | sed -n 3p)" "samples  %        symbol name"
	[ "$(opreport -X | xpath 'count(//process)')" = 2 ]
	[ "$(opreport -X | xpath 'sum(//thread/module/symbol/count)')" = \
		"$(json .quality.samples --session-dir oprofile_data)" ]
	if [ "$(opreport -m tgid | grep -c '^Samples on CPU')" -gt 1 ]; then
		run -2 opreport
		holds "$output" "--merge cpu"
	fi
}

@test "rows are sorted, thresholded and chosen by name" {
	compile recursing.c app
	imported leaf=199998 main=800000 descend=2
	[ "$(names)" = "main leaf descend" ]
	[ "$(names -r)" = "descend leaf main" ]
	[ "$(names -s Symbol)" = "descend leaf main" ]
	[ "$(names -s vma)" = "$(nm -n app | grep -owE 'main|leaf|descend' | xargs)" ]
	[ "$(names -t 19%)" = "main leaf" ]
	[ "$(opreport -l -n | tail -n 1)" = "2        2.0e-04  descend" ]
	[ "$(opreport -l -n -i leaf)" = "199998   100.000  leaf" ]
	opreport -l -n -e main,leaf -o saved
	[ "$(cat saved)" = "2        100.000  descend" ]
	holds "$(opreport -d -% -n | sed -n 2p)" "800000   80.0000"

	# A count that does not fit one of gprof's bins is not cut.
	opgprof
	[ "$(gprof -b -p app | awk '$1 ~ /^[0-9]/ { print $NF, $3 + 0 }' | xargs)" = \
		"main 800000 leaf 199998 descend 2" ]
}

@test "names are demangled in three ways, and stay text" {
	symbol=_Z4sortRSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE
	compile recursing.c plain
	objcopy --redefine-sym leaf=$symbol --redefine-sym descend=$'<a&"\e>' plain app
	imported $symbol=5 $'<a&"\e>=3'
	[ "$(names -D none)" = "$symbol "'<a&"\x1b>' ]
	[ "$(names -i sort)" = "$(c++filt $symbol)" ]
	[ "$(names -i sort -D smart)" = "sort(vector<string>&)" ]
	[ "$(opreport -X | xpath 'string(//symboldata[2]/@name)')" = '<a&"\x1b>' ]
}

@test "an embedded image goes by its own name" {
	mapfile -t offsets < <(python3 "$WORKLOADS/make_ppe.py" cell fft blur)
	printf 'cell,%s,0x100,%s\n' "${offsets[0]}" 3 "${offsets[1]}" 1 >samples.csv
	opsis import --session-dir oprofile_data samples.csv
	[ "$(opreport -l -n | awk '{ print $1, $3, $NF }' | xargs)" = "3 fft fft_first 1 blur blur_first" ]
	run -2 opgprof
	holds "$output" "one image"
	opgprof lib-image:fft
	[ "$(od -An -N8 -tx1 gmon.out | xargs)" = "67 6d 6f 6e 00 00 00 01" ]
}

@test "what has no meaning is refused by name" {
	run -1 opreport --session-dir missing
	holds "$output" "error: no sample files found"
	while IFS='|' read -r words message; do
		read -ra arguments <<<"$words"
		run -2 opreport "${arguments[@]}"
		holds "$output" "$message"
	done <<-END
		-g|--debug-info needs --symbols
		-c -d|--callgraph cannot be used with --details
		-l -%|--global-percent
		-X -a|--accumulated
		-V bfd|--verbose bfd has no meaning
		-l -s size|cannot sort by 'size'
		-m node|cannot merge by 'node'
		{ a } { b }|needs --symbols
		-l { a }|two pairs of braces
		-l { } { b }|a word in its first braces
		-l a }|out of place
	END
	run -2 opsis report --format xml --regions
	holds "$output" "--format json"
}
