# Lines, inlined calls and instructions in a large C++ program with debug information.
# shellcheck disable=SC2154 # bench.sh sets the variables.

# big.cc is compiled once, and linked in many times under other names.
prepare_annotate() {
	local copies=32 copy declarations='' calls=''
	g++ -std=c++17 -O2 -g -fno-gnu-unique -c big.cc
	ld -r --force-group-allocation big.o -o part.o
	for ((copy = 1; copy <= copies; copy++)); do
		nm --defined-only part.o | awk -v copy=$copy '$2 ~ /[TtWV]/ && !seen[$3]++ {
			print $3, $3 == "main" ? "part" copy : $3 ".copy." copy }' >names
		objcopy --redefine-syms names --keep-global-symbol "part$copy" part.o "part$copy.o"
		declarations+="int part$copy();"
		calls+="part$copy(); std::cin.clear(); std::cin.seekg(0);"
	done
	printf '#include <iostream>\nextern "C" { %s }\nint main() { %s }\n' "$declarations" "$calls" >large.cc
	g++ -g large.cc part[0-9]*.o -o large
	rm part*.o
	for ((copy = 0; copy < 2; copy++)); do tr '\n' ' ' <"$sources/COPYING"; done >words

	timed ./opsis record --no-callgraph --session-dir large-session sh -c 'exec ./large <words'
	timed perf record --no-bpf-event -N -F 1000 -o large.data sh -c 'exec ./large <words'
	hot_function=$(perf report -f -i large.data --stdio -q --no-demangle --dsos large --fields overhead,sym 2>/dev/null |
		awk 'NR == 1 { print $NF }')
}

run_annotate() {
	local ours
	timed ./opsis annotate --session-dir large-session "$hot_function"
	ours="$end - $start"
	timed perf annotate -i large.data --stdio --no-demangle --print-line "$hot_function"
	ratio "annotate a function (s)" "$ours" "$end - $start" 5

	timed ./opsis report --session-dir large-session --debug-info --inline
	ours="$end - $start"
	timed perf report -i large.data --stdio --inline --sort symbol,srcline
	ratio "report with lines (s)" "$ours" "$end - $start" 5
}
