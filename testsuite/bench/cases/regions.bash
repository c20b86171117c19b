# What a task and a mark cost the program, and the report on ten million tasks.
# shellcheck disable=SC2154 # bench.sh sets the variables.

prepare_regions() {
	cc -O2 -D_GNU_SOURCE -I"$sources/libitt" -o regions "$here/../workloads/regions.c" agents/libopsis-itt.a
	cc -O2 -D_GNU_SOURCE -I"$sources/pt/marks" -o marks "$here/marks.c" agents/libopsis-pt.a
}

run_regions() {
	timed ./opsis record sh -c './regions burst 10000000 >cost'
	at_most "a task, begin and end (ns)" "$(cat cost)" 100
	timed ./opsis report --regions
	at_most "--regions on ten million (s)" "$end - $start" 1
	never "tasks lost" "10000000 - $(./opsis report --regions --format json 2>/dev/null | jq '.rows[0].count')"
	timed ./opsis record --markers sh -c './marks 10000000 >cost'
	at_most "a mark, recorded (ns)" "$(cat cost)" 50
	at_most "a mark, not recorded (ns)" "$(./marks 100000000)" 6
}
