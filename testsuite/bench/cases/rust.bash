# A Rust program with a thread for each core: ripgrep, on the system's headers.
# shellcheck disable=SC2034 # bench.sh shares the variables.

prepare_rust() {
	command=(rg --count '\b\w{4,}_\w+\s*\(.*\w{12}')
	for _ in 1 2 3 4 5 6; do command+=(/usr/include); done
}
run_rust() { compare_with_perf; }
