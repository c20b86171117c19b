# Reports on ten million samples, at both extremes: deep stacks that are nearly all distinct
# (25 million frames in their tree), and 205,000 processes that run the same few.
# shellcheck shell=bash disable=SC2154 # bench.sh sets the rest.

prepare_ten_million() {
	cp "$build/testsuite/bench/replay_load" .
	timed ./make_session deep 10000000
	timed ./replay_load 256 40
	mv opsis_data brief
}

run_ten_million() {
	local session

	for session in deep brief; do
		timed ./opsis report --session-dir "$session"
		aim "$session, flat (s)" "$end - $start" 0.1
		at_most "$session, flat (MB)" "$memory / 1e6" 100
	done
	timed ./opsis report --session-dir brief --callgraph
	at_most "brief, call graph (s)" "$end - $start" 1
	timed ./opsis report --session-dir deep --callgraph
	aim "deep, call graph (s)" "$end - $start" 1
	at_most "deep, call graph (MB)" "$memory / 1e6" 1300
	# This unpacks each stack and sample, and counts next to none: no call graph can be quicker.
	timed ./opsis report --session-dir deep --time 0-1ms
	figure "deep, reading alone (s)" "$end - $start"
}
