# What 200,000 announcements cost the runtime, and the recorder beyond what 100 cost it.
# shellcheck disable=SC2034,SC2154 # bench.sh shares the variables.

prepare_methods() {
	cc -O2 -D_GNU_SOURCE -I"$sources/libjit/client" -o toy \
		"$here"/../workloads/toy_{jit,channels}.c agents/libopsis-jit.a
}

run_methods() {
	local count cpus=() peaks=()

	for count in 100 200000; do
		command=(sh -c "exec ./toy ijit many $count 256 >load")
		record ./opsis record --
		cpus+=("$recorder_cpu")
		timed ./opsis record sh -c "./toy ijit many $count 256 >/dev/null; sleep 1.1; grep VmHWM /proc/\$PPID/status >peak"
		peaks+=("$(awk '{ print $2 }' peak)")
	done
	at_most "a load, in the runtime (ns)" "$(cat load)" 300
	at_most "the recorder's added CPU (s)" "${cpus[1]} - ${cpus[0]}" 1
	at_most "the recorder's added memory (MB)" "(${peaks[1]} - ${peaks[0]}) / 1e3" 100
}
