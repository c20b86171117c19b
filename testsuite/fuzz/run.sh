#!/usr/bin/env bash
# Usage: run.sh FUZZER WORK SECONDS [TARGET]...
# Runs each target, or all, for SECONDS. WORK keeps what they learn, their logs and their findings.
set -euo pipefail
fuzzer=$1 work=$2 seconds=$3 corpus=$(dirname "$0")/corpus
shift 3

run_target() {
	local target=$1 log=$work/$1.log

	mkdir -p "$work/$target" "$work/found"
	# Commands complain of most inputs, so stderr is closed. Reports of faults still get out.
	if FUZZ_TARGET=$target nice -n 19 "$fuzzer" -max_total_time="$seconds" -max_len=8192 \
		-rss_limit_mb=2048 -malloc_limit_mb=512 -timeout=600 -close_fd_mask=2 \
		-artifact_prefix="$work/found/$target-" "$work/$target" "$corpus/$target" >"$log" 2>&1; then
		echo "$target: $(tail -n 1 "$log")"
	else
		echo "$target: FAULT, see $log"
		return 1
	fi
}

[ $# -gt 0 ] || set -- "$corpus"/*
export -f run_target
export fuzzer work seconds corpus
# shellcheck disable=SC2016
basename -a "$@" | xargs -P"$(nproc)" -n 1 bash -c 'run_target "$0"'
