#!/usr/bin/env bats
# The HTML page: what it holds, and in a browser what it shows.

load common
load hostile

setup_file() {
	need_sampling
	cd "$BATS_FILE_TMPDIR" || return
	compile regions.c regions -I"$WORKLOADS/../../libitt" "$OPSIS_BUILD/agents/libopsis-itt.a"
	"$OPSIS_BUILD/opsis" record -q -e cpu-clock --session-dir tasks ./regions tasks 4
	# Two programs with stacks in common, and two events.
	cp regions other
	"$OPSIS_BUILD/opsis" record -q -e cpu-clock -e page-faults:5 --session-dir mixed \
		sh -c './regions tasks 1 & ./other tasks 1; wait'
	record_hostile "$PWD"
}

use_session() { ln -sfn "$BATS_FILE_TMPDIR/$1" opsis_data; }
make_page() { opsis export -o page.html "$@" 2>/dev/null; }
read_page() { node "$BATS_TEST_DIRNAME/html_data.mjs" page.html >page.json; }
held() { jq -r "$1" page.json; }

# has_rows_of_report PART [REPORT OPTION]...
has_rows_of_report() {
	local rows='[.rows[] | select(.samples > 0) | [.symbol, .samples, .weight]] | sort'

	[ "$(held ".parts[$1] | $rows | length")" -gt 0 ]
	diff <(held ".parts[$1] | $rows") <(json "$rows" "${@:2}")
}

import_counts() {
	printf '%s,0,0x%s,%s\n' "$BATS_FILE_TMPDIR/regions" \
		"$(nm "$BATS_FILE_TMPDIR/regions" | sed -n 's/ T main$//p')" 5000000000 >counts.csv
	opsis import counts.csv
}

need_browser() {
	need_slow
	export NODE_PATH=$OPSIS_BUILD/npm/node_modules
	need_program chromium
	[ -d "$NODE_PATH/playwright-core" ] || skip "needs playwright-core: './build.sh check-full' installs it"
}

play() { node "$BATS_TEST_DIRNAME/html_scenes.mjs" "$@"; }

@test "the page holds the report's rows, the folded stacks and the regions" {
	use_session tasks
	make_page
	read_page
	has_rows_of_report 0
	diff <(held '.table[] | "\(.[2]) \(.[1])"' | sort) <(json '.rows[] | "\(.symbol) \(.samples)"' | sort)
	diff <(held '.parts[0].rows[] | "\(.symbol) \(.total)"' | sort) \
		<(json '.rows[] | "\(.symbol) \(.total_samples)"' --callgraph | sort)
	diff <(held '.parts[0].stacks[]' | sort) <(folded | sort)
	diff <(held '.parts[0].inverted[] | split(" ") | (.[0] | split(";") | reverse | join(";")) + " " + .[1]' | sort) \
		<(folded | sort)
	[ "$(held '.regions | length')" = 12 ]
	[ "$(held '.parts[0].rows[] | select(.symbol == "thirty").kind')" = native ]
	grep -qF "$(opsis report | head -n 1)" page.html
	grep -qF "content=\"default-src 'none';" page.html
}

@test "events and processes are kept apart, and filters apply" {
	use_session mixed
	make_page
	read_page
	has_rows_of_report 0 --event cpu-clock
	has_rows_of_report 1 --event page-faults
	diff <(held '.parts[1].stacks[]' | sort) <(folded --event page-faults | sort)
	make_page --process other --event page-faults
	read_page
	has_rows_of_report 0 --process other --event page-faults
}

@test "an import has a page with no timeline" {
	import_counts
	make_page
	read_page
	has_rows_of_report 0
	[ "$(held .times)" = 0 ]
}

@test "of too many regions the longest are kept, and a note says so" {
	need_slow
	opsis record -q sh -c "$BATS_FILE_TMPDIR/regions burst 250000; $BATS_FILE_TMPDIR/regions tasks 2"
	make_page
	read_page
	[ "$(held '.regions | length')" = 100000 ]
	[ "$(held '[.regions[] | select(. == "round")] | length')" = 2 ]
	grep -q "the longest 100000 of $(json '[.rows[].count] | add' --regions) regions" page.html
}

@test "hostile names stay text" {
	use_session opsis_data
	make_page
	read_page
	for name in "${HOSTILE_SHOWN[@]}"; do
		held '.table[][2]' | grep -qxF -- "$name"
		held '.parts[0].rows[].symbol' | grep -qxF -- "$name"
	done
	[ "$(grep -o '</script>' page.html | wc -l)" = 2 ]
	run -1 grep -c $'<img\\|<i>\\|<!--\\|\e' page.html
}

@test "the page of a diff holds both sides, and the diff's rows" {
	local sessions=("$BATS_FILE_TMPDIR"/{tasks,mixed})

	opsis diff -o page.html "${sessions[@]}"
	read_page
	diff <(held '.table[] | "\(.[0]) \(.[1]) \(.[2])"' | sort) <(opsis diff --format json "${sessions[@]}" |
		jq -r '.rows[] | "\(.before) \(.after) \(.significant)"' | sort)
	for side in 0 1; do
		[ "$(held ".parts[$side].weight")" = \
			"$(json '[.rows[].weight] | add' --event cpu-clock --session-dir "${sessions[side]}")" ]
	done
}

@test "in a browser: zoom, search, range, sorting and theme; on a phone; and with no script" {
	need_browser
	use_session tasks
	make_page
	play tasks
	play phone
	play without_script
}

@test "in a browser: hostile names" {
	need_browser
	use_session opsis_data
	make_page
	play hostile "${HOSTILE_SHOWN[@]}"
}

@test "in a browser: several events, no samples, and no times" {
	need_browser
	use_session mixed
	make_page
	play events page-faults cpu-clock
	make_page --time 100-
	play no_samples
	rm opsis_data
	import_counts
	make_page
	play no_times
}

@test "in a browser: 2,000 threads, and stacks 3,000 deep" {
	need_browser
	compile crowd.c crowd
	opsis record -q -F 2000 ./crowd
	make_page
	play crowd
	compile shapes.c shapes
	opsis record -q ./shapes deep
	make_page
	play deep
}

@test "in a browser: a function that grew is red" {
	need_browser
	compile rebuilt.c app-1
	compile rebuilt.c app-2 -DLATER
	opsis record -q -F 2000 ./app-1
	opsis record -q -F 2000 ./app-2
	opsis diff --format html -o page.html
	play comparison
}
