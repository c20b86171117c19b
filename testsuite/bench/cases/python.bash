# A short script.
# shellcheck disable=SC2034 # bench.sh shares the variables.

prepare_python() { command=(python3 script.py); }
run_python() { compare_with_perf; }
