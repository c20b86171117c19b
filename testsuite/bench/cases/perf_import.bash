# From a DWARF perf.data of a compile to its call graph.
# shellcheck disable=SC2154 # bench.sh sets the variables.

prepare_perf_import() {
	timed "${perf_record[@]}" "${dwarf_stacks[@]}" -o dwarf.data g++ -std=c++17 -O2 -c big.cc
}

run_perf_import() {
	timed sh -c './opsis import dwarf.data && ./opsis report --callgraph'
	local ours="$end - $start"
	at_most "memory for import and report, MB" "$memory / 1e6" 200
	timed perf report --stdio --no-inline -i dwarf.data
	ratio "import and report, s" "$ours" "$end - $start" 2
}
