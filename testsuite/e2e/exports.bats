#!/usr/bin/env bats
# opsis export. The slow tests give the files to the programs that they are meant for.
# shellcheck disable=SC2154 # run sets stderr.

load common
load hostile

FORMATS=(pprof firefox speedscope trace callgrind)

setup_file() {
	export PATH="/usr/bin:/bin:$PATH"
	"$OPSIS_BUILD/testsuite/bench/make_session" "$BATS_FILE_TMPDIR/imagined" 400
	if is_root || [ "$(paranoia)" -le 2 ]; then record_hostile "$BATS_FILE_TMPDIR"; fi
}

use_imagined() { cp -r "$BATS_FILE_TMPDIR/imagined" opsis_data; }
use_hostile() { need_sampling && cp -r "$BATS_FILE_TMPDIR/opsis_data" .; }
need_reader() { need_slow && need_program "$1"; }

# write FORMAT [OPTION]... writes the file `out`.
write() { opsis export --format "$1" -o out "${@:2}" 2>/dev/null; }
stacks_in() { write "$@" && python3 "$BATS_TEST_DIRNAME/read_export.py" "$1" out; }

# Lines of a name and a count become one for each name, without C++'s arguments and parameters.
add_up() {
	sed -E '/^server::/ s/<.*>(::[a-z]+).*\t/\1\t/' |
		awk -F '\t' '$2 { sums[$1] += $2 } END { for (name in sums) print name "\t" sums[name] }' | sort
}
reported() { json '.rows[] | "\(.symbol)\t\(.samples)"' "$@" | add_up; }
without_arguments() { sed -E 's/<[^;]*>::/::/g' | sort; }
joined() { jq -r '.[] | "\(.frames | join(";"))\t\(.samples)"' | without_arguments; }
leaves() { jq -r '.[] | "\(.frames[-1])\t\(.samples)"' | add_up; }

@test "every format has the report's samples of each function, under its filters" {
	local format filters=(--thread 'worker [1-5]' --time 5ms-45ms --region request)
	use_imagined
	reported "${filters[@]}" >expected
	between 20 "$(wc -l <expected)" 200
	for format in "${FORMATS[@]}"; do
		stacks_in "$format" "${filters[@]}" | leaves | diff expected -
	done
}

@test "whole stacks are the same in every format that has them" {
	local format rows
	use_imagined
	folded | sed -E 's/^server;//; s/ ([0-9]+)$/\t\1/' | without_arguments >expected
	[ "$(awk '{ sum += $NF } END { print sum }' expected)" = 400 ]
	for format in pprof firefox speedscope trace; do stacks_in "$format" | joined | diff expected -; done

	stacks_in svg | joined >drawn
	rows=$(sed -n 's/.*Stacks are cut at \([0-9]*\) rows.*/\1/p' out)
	paste <(cut -f1 expected | cut -d ';' -f "-$((rows - 1))") <(cut -f2 expected) | add_up | diff drawn -
}

@test "a label that is too long loses its namespaces, then its end" {
	local name
	for name in one::two::three::four::parse org.app.model.Reader.open split_into_lines.cold.7 wide; do
		printf '.globl "%s"\n.type "%s", @function\n"%s": nop\n.size "%s", 1\n' "$name"{,,,}
	done | gcc -shared -nostdlib -x assembler - -o names.so
	nm names.so | awk '$2 == "T" { print "names.so,0,0x" $1 "," ($3 == "wide" ? 73 : 9) }' >counts.csv
	opsis import counts.csv
	write svg
	for name in '&#8230;four::parse' '&#8230;Reader.open' 'split_into_li&#8230;' wide; do
		grep -F ">$name</text>" out
	done
}

@test "hostile names stay text" {
	local format name
	use_hostile
	for format in svg "${FORMATS[@]}"; do
		stacks_in "$format" | jq -e '$ARGS.positional - map(.frames[]) == []' --args "${HOSTILE_SHOWN[@]}"
		[ "$format" = pprof ] || [ "$(tr -d '\n -~' <out | wc -c)" = 0 ]
	done
	folded | awk -F ';' '$1 != "<i>\"\\x3b\\x0a\\xff_2" && $1 != "hostile" { exit 1 }'
	holds "$(folded)" ';main;(1)_2 '
	opsis report --format csv --debug-info 2>/dev/null |
		python3 -c 'import csv, sys; [print(row["symbol"]) for row in csv.DictReader(sys.stdin)]' >symbols
	for name in "${HOSTILE_SHOWN[@]}"; do grep -xF "${name/#=/\'=}" symbols; done
}

@test "regions and counters are in the trace and in Firefox's markers" {
	local total
	use_imagined
	total=$(json '.rows[] | select(.name == "request").total_ns' --regions)
	write trace
	[ "$(jq '[.traceEvents[] | select(.ph == "X" and .name == "request").dur * 1000] | add' out)" = "$total" ]
	[ "$(jq '[.traceEvents[] | select(.ph == "C" and .name == "queue").args.value] | length' out)" = 8 ]
	[ "$(jq -r '.traceEvents[] | select(.name == "thread_name" and .tid == 4003).args.name' out)" = 'worker 3' ]
	write firefox
	[ "$(jq '[.threads[].markers | (.endTime | add) - (.startTime | add)] | add * 1e6 | round' out)" = "$total" ]
	[ "$(jq -c '[.shared.frameTable.category[] as $kind | .meta.categories[$kind].name] | unique' out)" = '["JIT","embedded","kernel","native"]' ]
	write trace --thread 4003 --region request
	[ "$(jq -c '[.traceEvents[] | select(.ph != "P" and .ph != "M") | [.name, .tid]]' out)" = '[["request",4003]]' ]
}

@test "an import exports its counts, but not as a trace" {
	local format
	compile split.c split
	nm split | awk 'BEGIN { print "image,embedded_offset,address,samples" }
		$3 == "sixty" || $3 == "ten" { print "split,,0x" $1 "," length($3) * 100 }' >counts.csv
	opsis import counts.csv
	for format in svg pprof firefox speedscope callgrind; do
		[ "$(stacks_in "$format" | leaves)" = $'sixty\t500\nten\t300' ]
	done
	run -1 opsis export -o counts.trace.json
	holds "$output" "needs the samples' times"
	[ ! -e counts.trace.json ]
}

@test "the file's name chooses the format" {
	local pair
	use_imagined
	for pair in svg:A.SVG pprof:a.pb.gz firefox:a.firefox.json speedscope:a.speedscope.json \
		trace:a.trace.json callgrind:callgrind.out.1 folded:a.folded; do
		opsis export -o "${pair#*:}" --time 0-1ms
		opsis export --format "${pair%:*}" --time 0-1ms | cmp - "${pair#*:}"
	done
	run -2 opsis export -o a.json
	holds "$output" 'speedscope (*.speedscope.json)'
	[ ! -e a.json ]
}

@test "a selection with no samples is an empty file of the format" {
	local format
	use_imagined
	for format in svg "${FORMATS[@]}"; do [ "$(stacks_in "$format" --thread nobody)" = '[]' ]; done
}

@test "a folder in place of an image writes nothing, and is pointed to --session-dir" {
	cp -r "$BATS_FILE_TMPDIR/imagined" saved
	run -1 opsis export -o x.svg saved
	holds "$output" '--session-dir saved'
	use_imagined
	run -1 opsis export -o x.svg saved
	holds "$output" '--session-dir saved'
	[ ! -e x.svg ]
	local image
	image=$(basename "$(json '.rows[0].image')")
	mkdir "$image"
	opsis export -o x.svg "$image"
}

@test "a failed write changes nothing, through a link too" {
	local name before
	use_imagined
	mkdir real
	echo old | tee a.svg >real/b
	ln -s real/b b.svg
	ln -s real/c c.svg
	before=$(ls . real && cat a.svg b.svg)
	for name in {a,b,c,d}.svg; do
		run -1 bash -c "ulimit -f 1; exec opsis export -o $name"
		holds "$output" "cannot write $name: File too large"
	done
	[ "$(ls . real && cat a.svg b.svg)" = "$before" ]
}

@test "a file is replaced behind its link and keeps its owner; a descriptor is written through" {
	local name before longest
	use_imagined
	folded >expected
	mkdir -m 777 real
	unprivileged install -m 640 /dev/null real/old
	before=$(stat -c '%U %a' real/old)
	for name in old new; do
		ln -s "real/$name" "$name"
		folded -o "$name"
		cmp expected "real/$name"
	done
	[ "$(stat -c '%U %a' real/old real/new)" = "$before"$'\n'"$(id -un) 644" ]
	{ folded -o /dev/fd/5 && cmp expected /dev/fd/5; } 5<>held
	longest=$(printf '%0255d' 0)
	folded -o "$longest"
	cmp expected "$longest"
}

@test "pprof and the page are not sent to a terminal" {
	local format
	use_imagined
	for format in pprof html; do
		run -2 script -qec "opsis export --format $format" /dev/null
		holds "$output" "the $format format is not for a terminal"
	done
}

@test "an interrupted export leaves no file" {
	use_imagined
	# With a full pipe for its quality line, it stops once the draft is open.
	mkfifo full
	exec 5<>full
	run -1 dd if=/dev/zero of=full oflag=nonblock
	in_background opsis export -o a.folded 2>&5
	wait_until compgen -G 'a.folded.*'
	kill -TERM $!
	wait $! || [ $? = 143 ]
	run -1 compgen -G 'a.folded*'
}

@test "speedscope merges the equal stacks of a long run" {
	need_slow
	"$OPSIS_BUILD/testsuite/bench/make_session" opsis_data 100008
	write speedscope
	jq -r '.shared.frames as $frames | .profiles[] | range(.samples | length) as $i |
		"\($frames[.samples[$i][-1]].name)\t\(.weights[$i] / 1e6)"' out >stacks
	add_up <stacks | diff <(reported) -
	[ "$(wc -l <stacks)" -lt 100000 ]
}

pprof_top() {
	go tool pprof -top -sample_index=samples -nodefraction=0 "$@" out |
		sed -nE 's/^ *([0-9]+) +\S+ +\S+ +[0-9]+ +\S+  (.*)/\2\t\1/p' | sed -E 's/ \((partial-)?inline\)\t/\t/' | add_up
}

@test "go tool pprof has the report's totals, lines, inlined calls and labels" {
	need_reader go
	use_hostile
	write pprof
	pprof_top | diff <(reported --inline) -

	COMPILER=g++ compile inlined.cc inlined -g
	opsis record ./inlined
	write pprof
	go tool pprof -raw out >raw
	grep -A2 -E "innermost .*inlined.cc:$(grep -n 'the hot line' "$WORKLOADS/inlined.cc" | cut -d: -f1) " raw |
		grep 'geometry::outer<double>'
	grep "/inlined $(readelf -n inlined | sed -n 's/.*Build ID: //p') " raw
	holds "$(<raw)" 'samples/count cpu/nanoseconds[dflt]'
	holds "$(<raw)" "host:[$(uname -n)] pid:["
	holds "$(<raw)" 'process:[inlined] thread:[inlined]'
	holds "$(go tool pprof -list innermost out | grep 'the hot line')" ms

	# Long enough for several gzip members.
	"$OPSIS_BUILD/testsuite/bench/make_session" opsis_data 60000
	write pprof
	pprof_top | diff <(reported) -
}

@test "pprof has two columns for each event" {
	need_reader go
	need_sampling
	opsis record -e cpu-clock -e page-faults:1 -- python3 -c 'sum(range(3000000))'
	write pprof
	pprof_top -sample_index=page-faults_samples | diff <(reported --inline --event page-faults) -
	pprof_top -sample_index=cpu-clock_samples | diff <(reported --inline --event cpu-clock) -
}

annotated() {
	callgrind_annotate --auto=no --show=Samples --sort=Samples --show-percs=no --threshold=100 "$@" out |
		sed -nE '/file:function/,$ s/^ *([0-9,]+) +[^:]*:(.*)/\2\t\1/p' |
		sed -E 's/ \[[^\t]*\]\t/\t/; s/,([0-9]{3})$/\1/' | add_up
}

@test "callgrind_annotate has the report's self and total samples, with recursion" {
	need_reader callgrind_annotate
	use_hostile
	write callgrind
	annotated | diff <(reported) -
	"$OPSIS_BUILD/testsuite/bench/make_session" opsis_data 3000
	write callgrind
	folded | awk -F ';' '{ delete seen; for (i = 2; i < NF; i++) found += seen[$i]++ } END { exit !found }'
	annotated --inclusive=yes | diff <(json '.rows[] | "\(.symbol)\t\(.total_samples)"' --callgraph | add_up) -
}

@test "xmllint reads the picture" {
	need_reader xmllint
	use_hostile
	write svg
	[ "$(xmllint --xpath 'count(//*[local-name() = "script" or local-name() = "img"])' out)" = 0 ]
	holds "$(xmllint --xpath 'string(//*[local-name() = "title"][starts-with(., "</")])' out)" "${HOSTILE_SHOWN[0]} in hostile ("
}

@test "speedscope shows the report's time for each function" {
	local app=$OPSIS_BUILD/npm/node_modules/speedscope/dist/release/index.html sandbox=() name
	need_reader chromium
	[ -f "$app" ] || skip "needs speedscope in build/npm"
	use_hostile
	write speedscope
	echo "speedscope.loadFileFromBase64('a.speedscope.json', '$(base64 -w0 out)')" >load.js
	! is_root || sandbox=(--no-sandbox)
	chromium --headless "${sandbox[@]}" --disable-gpu --disable-quic --no-first-run --disable-sync \
		--disable-background-networking --disable-component-update --user-data-dir="$PWD/browser" \
		--window-size=1200,4000 --virtual-time-budget=5000 \
		--dump-dom "file://$app#localProfilePath=$PWD/load.js&view=sandwich" >page 2>/dev/null
	python3 -c 'import html, re, sys
for row in re.findall("<tr.*?</tr>", sys.stdin.read()):
    cells = [html.unescape(re.sub("<.*?>", "", cell)) for cell in re.findall("<td.*?</td>", row)]
    if cells: print(cells[2], round(float(re.match("[0-9.]+", cells[1])[0])), sep="\t")' <page |
		add_up | diff <(reported) -
}

@test "the trace engine of Chrome's DevTools has the report's samples of each function" {
	local engine=$OPSIS_BUILD/npm/node_modules/@paulirish/trace_engine/analyze-trace.mjs
	need_reader node
	[ -f "$engine" ] || skip "needs trace_engine in build/npm"
	# Long enough for several chunks in a thread.
	"$OPSIS_BUILD/testsuite/bench/make_session" opsis_data 10000
	write trace
	# shellcheck disable=SC2016 # For Node.js.
	ENGINE=$engine node --input-type=module -e '
		const {parsedTrace} = await (await import(process.env.ENGINE)).analyzeTrace("out");
		for (const threads of parsedTrace.data.Samples.profilesInProcess.values())
			for (const {parsedProfile: profile} of threads.values())
				for (const id of profile.samples)
					console.log(`${profile.nodeById(id).functionName}\t1`);' |
		add_up | diff <(reported) -
}
