# javac on 300 small files, which keeps two cores busy.
# shellcheck disable=SC2034,SC2154 # bench.sh shares the variables.

prepare_java() {
	local n

	# Debian's perf has no JVMTI agent, so it gets ours with another writer.
	# shellcheck disable=SC2086 # Several words.
	cc -O2 -D_GNU_SOURCE -shared -fPIC -I"$sources" ${JDK_CFLAGS:?needs a JDK} -o dump-agent.so \
		"$here/jitdump_writer.c" "$sources"/libjit/agent/{jvmti,java_listing}.c \
		"$sources/libop/journal/listing.c"
	mkdir -m 777 java
	for n in $(seq 300); do sed "s/App/App$n/" App.java >"java/App$n.java"; done
	command=(java -m jdk.compiler/com.sun.tools.javac.Main java/*.java)
}

run_java() {
	compare_with_perf_on_dump java -XX:+PreserveFramePointer "-agentpath:$PWD/dump-agent.so" "${command[@]:1}"
}
