# A thousand short processes.
# shellcheck disable=SC2034 # bench.sh shares the variables.

# shellcheck disable=SC2016 # The loop is for the inner shell.
prepare_processes() { command=(sh -c 'for i in $(seq 1000); do ls -l /etc; done'); }
run_processes() { compare_with_perf; }
