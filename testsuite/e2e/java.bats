# A real JVM: the agent at start-up, and on attach.

load common
load jit

JAVA=(java -Xshare:auto -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,App::one' '-XX:CompileCommand=dontinline,App::three')

setup_file() {
	! command -v javac >/dev/null || javac -d "$BATS_FILE_TMPDIR" "$WORKLOADS/App.java"
}

need_java() {
	need_sampling
	[ -f bin/agents/libopsis-jvmti.so ] || skip "needs a JDK at build time"
	cp "$BATS_FILE_TMPDIR/App.class" .
}

has_java_profile() {
	has_named_generated_code
	is_split_75_25 '^App.three.int.$' '^App.one.int.$'
	between 95 "$(percent_whole)" 100
	between 70 "$(stacks_matching ';JavaMain;.*;call_stub;(Interpreter|App.main);(Interpreter|App.outer);App.(three|one)')" 100
}

start_plain_jvm() {
	in_background "$@" App 60 >out 2>err
	jvm=$!
	wait_until grep warm out
}

@test "java gets names, lines, inlined calls and whole stacks" {
	need_java
	run -0 opsis record -q "${JAVA[@]}" App 1.5
	holds "$output" -agentpath
	has_java_profile
	[ "$(json '.rows[0] | "\(.symbol) \(.file):\(.line)"' --debug-info --inline)" = 'App.mix(int, int) App.java:4' ]
	between 30 "$(stacks_matching ';App.three;App.mix$' --inline)" 80
	has_clean_images
	[ -z "$(strays)" ]
}

@test "stacks stay whole while exceptions fly" {
	need_java
	javac -d . "$WORKLOADS/Thrower.java"
	opsis record -q java -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Thrower::* Thrower
	between 95 "$(percent_whole)" 100
	between 2 "$(stacks_matching ';Thrower.main;(Thrower.dive;)+ExceptionBlob|;Interpreter;(Thrower.dive;)+ExceptionBlob')" 100
}

@test "names are in UTF-8, not in the JVM's form of it" {
	need_slow
	need_java
	javac -d . "$WORKLOADS/Wide.java"
	opsis record -q java -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Wide::* Wide
	between 20 "$(stacks_matching "$(printf ';Wide.\360\235\221\245$')")" 100
}

@test "overloads are rows of their own, and one frame in folded stacks" {
	need_slow
	need_java
	javac -d . "$WORKLOADS/Overloads.java"
	opsis record -q java -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Overloads::* Overloads
	is_split_75_25 '^Overloads.spin.int.$' '^Overloads.spin.java.lang.String.., int.$'
	holds "$(opsis report)" 'Overloads.spin(int)'
	between 50 "$(stacks_matching ';Overloads.spin$')" 100
	holds "$(opsis annotate --assembly spin)" imul
}

@test "a JVM that a script starts is attached to, and prints nothing of it" {
	need_java
	opsis record -q sh -c '"$@"; true' - "${JAVA[@]}" App 1.5 >out 2>err
	[ "$(xargs <out)" = 'warm done' ]
	lacks "$(cat err)" JAVA_TOOL_OPTIONS
	has_java_profile
	[ -z "$(strays)" ]
}

@test "-p names what a plain JVM compiled earlier, and unwinds it without frame pointers" {
	need_java
	OPSIS_JOURNAL_DIR=$PWD/journals start_plain_jvm "${JAVA[@]}"
	opsis record -q -p "$jvm" --duration 1
	has_java_profile
	opsis record -q -p "$jvm" --duration 0.5
	has_named_generated_code
	[ "$(cat out)" = warm ]
	kill "$jvm"
}

@test "JVMs that are starting, or that take no SIGQUIT or agent, are unharmed" {
	local option
	need_java
	opsis record -q sh -c 'for i in 1 2 3 4 5 6 7 8; do java App 0 || exit; done' >out
	[ "$(sort -u out)" = "done" ]
	echo -XX:+DisableAttachMechanism >options
	for option in -Xrs -XX:+DisableAttachMechanism -XX:VMOptionsFile=options '-XX:-UsePerfData @options'; do
		opsis record -q sh -c "java $option App 0.4; exit" >out
		[ "$(cat out)" = "done" ]
	done
	holds "$(opsis report)" 'unnamed in [anon:java]: the JVM did not take the agent'
}

@test "a program that embeds a JVM gets no SIGQUIT" {
	local jdk
	need_java
	jdk=$(jdk_home)
	compile jvm_host.c host -I"$jdk/include"{,/linux} -L"$jdk/lib/server" -Wl,-rpath,"$jdk/lib/server" -ljvm
	in_background ./host >out
	wait_until grep ready out
	run -0 opsis record -v -p $! --duration 0.3
	holds "$output" 'another program embeds it'
	kill -0 $!
}

@test "a JVM that cannot open our agent still runs, and is named" {
	need_root
	need_java
	chmod 700 bin/agents
	opsis record -q "${AS_NOBODY[@]}" "${JAVA[@]}" App 1
	has_named_generated_code
	[ -z "$(strays)" ]
}

@test "the JVMs that a JVM starts do not inherit the agent's path" {
	need_java
	echo 'class Env { public static void main(String[] words) {
		System.out.println(System.getenv("JAVA_TOOL_OPTIONS")); } }' >Env.java
	[ "$(opsis record -q java Env.java)" = null ]
	[ "$(JAVA_TOOL_OPTIONS=-Dmine=1 opsis record -q java Env.java | xargs)" = -Dmine=1 ]
}

@test "the agent asks no more of a JVM than JVMTI promises, and keeps a script's options" {
	need_java
	local jdk ours='-agentpath:/a b/libopsis-jvmti.so=once'
	jdk=$(jdk_home)
	compile least_jvm.c least_jvm -I"$jdk/include" -I"$jdk/include/linux" -O0 \
		-Lbin/agents -lopsis-jvmti -Wl,-rpath,"$PWD/bin/agents"
	export OPSIS_JOURNAL_DIR=$PWD/journals
	[ "$(JAVA_TOOL_OPTIONS=" \"$ours\" " ./least_jvm)" = unset ]
	grep -rq pack.Least.run journals
	run -0 env JAVA_TOOL_OPTIONS="-Da='\" b' \"$ours\""$'\t-Dc' ./least_jvm
	[ "$(tr -s ' \t' ' ' <<<"$output")" = "-Da='\" b' -Dc" ]
}

@test "with --no-jit the JVM is left alone, and the report says what to do" {
	need_java
	run -0 opsis record -q --no-jit java App 0.4
	[ "$output" = "done" ]
	holds "$(opsis report)" 'unnamed in [anon:java]: the JVM had no agent'
	opsis record -q java -Xint App 0.4
	holds "$(opsis report)" 'are in the interpreter of the JVM'
}
