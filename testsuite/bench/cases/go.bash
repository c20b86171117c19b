# A Go program with many goroutines: gofmt, on a part of Go's library.
# shellcheck disable=SC2034 # bench.sh shares the variables.

prepare_go() { command=(gofmt -l "$(go env GOROOT)"/src/{net,runtime,syscall}/); }
run_go() { compare_with_perf; }
