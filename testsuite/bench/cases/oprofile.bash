# OProfile sessions of 500 and 5,000 sample files: ten threads in each of 50 or 500 libraries.
# shellcheck shell=bash disable=SC2154 # bench.sh sets the rest.

prepare_oprofile() {
	local count library thread keys

	seq 400 | sed 's/.*/int function&(int a) { return a * &; }/' >library.c
	cc -O1 -shared -fPIC -o library.so library.c
	keys=$(nm library.so | awk '$2 == "T" && NR % 4 == 0 { printf " 0x%s=%d", $1, NR }')
	mkdir libraries
	for ((library = 0; library < 500; library++)); do cp -p library.so "libraries/$library.so"; done
	for count in 500 5000; do
		for ((library = 0; library < count / 10; library++)); do
			for ((thread = 1; thread <= 10; thread++)); do
				echo "{root}/app/{dep}/{root}$PWD/libraries/$library.so/CYCLES.100000.0.1.$thread.all$keys"
			done
		done | python3 "$here/../workloads/oprofile_files.py" "files$count/samples/current" \
			"mtime=$(stat -c %Y library.so)"
	done
}

run_oprofile() {
	local tool small

	for tool in 'opsis report' 'opreport -l'; do
		# shellcheck disable=SC2086 # Two words.
		timed ./$tool --session-dir files500
		small="$end - $start"
		# shellcheck disable=SC2086
		timed ./$tool --session-dir files5000
		at_most "$tool, 5,000 files (s)" "$end - $start" 0.5
		at_most "$tool, to 500 files" "($end - $start) / ($small)" 12
	done
}
