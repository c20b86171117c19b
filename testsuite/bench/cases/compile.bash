# One large C++ file, with deep stacks.
# shellcheck disable=SC2034 # bench.sh shares the variables.

prepare_compile() { command=(g++ -std=c++17 -O2 -c big.cc); }
run_compile() { compare_with_perf; }
