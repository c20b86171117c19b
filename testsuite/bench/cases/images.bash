# A gigabyte or so of this machine's libraries, in one file; and 50 images in another.
# shellcheck disable=SC2154 # bench.sh sets the variables.

prepare_images() {
	local size address row

	find /usr/lib /usr/bin -type f -size +100k -readable -printf '%s %p\n' |
		awk '(sum += $1) < 1e9 { sub(/^[0-9]+ /, ""); print }' | xargs -d '\n' cat >container
	size=$(stat -c %s opsis) address=0x$(nm opsis | sed -n 's/ T main$//p')
	for ((row = 0; row < 50; row++)); do cat opsis; done >fifty
	for ((row = 0; row < 1000; row++)); do echo "fifty,$((row % 50 * size)),$((address + row / 50)),1"; done >rows.csv
	timed ./opsis import rows.csv
	timed ./opsis images container
}

run_images() {
	timed ./opsis images container
	at_least "the speed of a scan (GB/s)" "$(stat -c %s container) / 1e9 / ($end - $start)" 1
	at_most "its peak memory (MB)" "$memory / 1e6" 32
	timed strace -e trace=openat -o trace ./opsis report --debug-info
	at_most "a report's opens of each image" "$(grep -c '[/"]fifty"' trace) / 50" 1
}
