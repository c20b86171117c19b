# Each way of reading, on a session and on one with ten times its samples, stacks, threads,
# processes and added libraries. A cost that went with the product of two would grow 100 times.
# The limit is 20, since only the smaller session fits in the processor's cache.
# shellcheck shell=bash disable=SC2154 # bench.sh sets the rest.

prepare_growth() {
	timed ./make_session small 15000 200
	timed ./make_session large 150000 2000
}

# growth_of TITLE COMMAND..., in which SESSION stands for each of the two. It compares CPU times.
growth_of() {
	local title=$1 small_cpu
	shift
	timed "${@/SESSION/small}"
	small_cpu=$cpu
	timed "${@/SESSION/large}"
	at_most "$title" "$cpu / $small_cpu" 20
}

run_growth() {
	local words

	for words in 'opsis report'{,' --by thread',' --by time=10ms',' --regions',' -c',' -c --by process'} \
		'opsis export --format '{folded,svg,html,pprof,firefox,speedscope,trace,callgrind} \
		'opsis annotate' 'opsis archive -o -' 'opreport -'{l,d,c,X} 'opannotate -a'; do
		# shellcheck disable=SC2086 # Several words.
		growth_of "${words#opsis }" ./$words --session-dir SESSION
	done
	growth_of diff ./opsis diff SESSION SESSION
	growth_of "diff --total" ./opsis diff --total SESSION SESSION
	growth_of import ./opsis import --session-dir imported SESSION
}
