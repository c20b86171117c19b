# JavaScript that keeps being compiled.
# shellcheck disable=SC2034 # bench.sh shares the variables.

prepare_node() { command=(node mixed.js 400); }
run_node() { compare_with_perf_on_dump node --perf-prof --interpreted-frames-native-stack "${command[@]:1}"; }
