# What every command has: help, a version, a man page, and manners with pipes and terminals.

load common
load terminal

DOC=$BATS_TEST_DIRNAME/../../doc
FROZEN=$BATS_TEST_DIRNAME/../sessions/1

commands() { sed -n 's/^OP_COMMAND(\(.*\))$/\1/p' "$BATS_TEST_DIRNAME/../../utils/commands.h"; }
page_of() { if [ -e "bin/$1" ]; then echo "$1"; else echo "opsis-$1"; fi; }

@test "each command has help with examples, and a version" {
	local command
	[ "$(commands | wc -l)" -ge 21 ]
	for command in $(commands); do
		holds "$(opsis "$command" --help | sed -n '/^Examples:/,$p')" " $command"
		holds "$(opsis "$command" --version)" "$(opsis --version)"
	done
}

@test "each command has a man page, which names each of its options" {
	local command page missing
	for command in $(commands); do
		page=$(grep -lE "^([a-z-]+, )?$(page_of "$command")(,| -) " "$DOC"/*.scd)
		[ ! -e "$OPSIS_BUILD/doc/opsis.1" ] || [ -s "$OPSIS_BUILD/doc/$(page_of "$command").1" ]
		grep -qF "*$command*" "$DOC/opsis.1.scd"
		# Those that all commands take are in opsis(1).
		missing=$(opsis "$command" --help | sed '/^Examples:/,$d' | grep -oE '^ +(-., )?--[a-z-]+' |
			grep -vE -- '--(help|usage|version)$' | grep -oE -- '-[^ ,]+' |
			grep -vxFf <(grep -oE -- '\*-[^ *]+\*' "$page" | tr -d '*')) || continue
		echo "$page lacks: $missing"
		return 1
	done
}

@test "a mistyped command, option or format gets a suggestion, and a strange one none" {
	suggests() {
		run -2 opsis "${@:2}"
		holds "$output" "did you mean '$1'?"
	}
	suggests record recrod
	suggests report Reprot
	suggests annotate anno
	suggests opreport opreprt
	suggests --callgraph report --call-graph
	suggests --format report --fromat=csv
	suggests --format report -format csv
	suggests --session-dir opreport --sesion-dir x
	suggests json report --format jsno
	run -2 opsis ./report
	holds "$output" "write 'opsis record ./report'"
	[ "$(opsis help --help)" = "$(opsis --help)" ]
	for words in frobnicate 'report --frobnicate' 'report --images=3' 'report --format' 'report --format yaml'; do
		# shellcheck disable=SC2086 # It is several words.
		run -2 opsis $words
		lacks "$output" 'did you mean'
	done
}

# unread DESCRIPTOR default|ignore COMMAND...: runs it with that stream on a pipe that has no reader.
unread() {
	mkfifo pipe
	# shellcheck disable=SC2094 # Opening a FIFO to write needs a reader, for that moment.
	run bash -c "exec 8<>pipe 9>pipe 8<&- && rm pipe && exec env --$2-signal=PIPE \"\$@\" $1>&9" - "${@:3}"
}

@test "a closed pipe ends each command silently, and leaves no file" {
	local words before signal
	mkdir opsis_data temporary
	cp -r --no-preserve=mode "$FROZEN/native" opsis_data/current
	cp -r --no-preserve=mode "$FROZEN/native" opsis_data/previous
	export TMPDIR=$PWD/temporary
	before=$(disk_state)
	for words in report 'report session:current,previous' diff events ophelp 'images /bin/true' 'report --help' \
		"annotate --session-dir $FROZEN/archive.zip" 'opreport -l session:current,previous' \
		"opannotate -s --session-dir $FROZEN/archive.zip" \
		"archive -o - --session-dir $FROZEN/embedded lib-image:*plugin"; do
		for signal in default ignore; do
			echo "$words, with SIGPIPE at $signal"
			# shellcheck disable=SC2086 # It is several words.
			unread 1 $signal opsis $words
			[ "$status" = 141 ]
			[ -z "$output" ]
		done
	done
	[ "$(disk_state)" = "$before" ]
}

@test "a closed stderr costs no export, import or recording" {
	unread 2 default opsis export --session-dir "$FROZEN/jit" -o out.folded
	diff out.folded <(folded --session-dir "$FROZEN/jit")
	[ "$(echo out*)" = out.folded ]
	unread 2 default opsis import "$FROZEN/jit"
	[ "$(ls -A opsis_data)" = current ]
	[ "$(samples_of sixty)" = 115 ]
	need_sampling
	unread 2 default opsis record sh -c 'exit 3'
	[ "$status" = 3 ]
	holds "$(json '.runs[0].subject')" 'exit 3'
}

@test "count ends silently when its reader has gone" {
	need_sampling
	unread 1 default opsis count --format csv -e task-clock -I 10ms sh -c 'sleep 0.1; touch finished'
	[ "$status" = 141 ]
	[ -z "$output" ]
	[ -e finished ]
}

# slowed FILE [N]: the words that make a command's first reading of FILE, or its Nth, take 1.6 s.
slowed() {
	echo "env ASAN_OPTIONS=detect_leaks=0 strace -qqq -o /dev/null -P $PWD/$1 -e inject=read,pread64:delay_enter=1600ms:when=${2:-1}"
}

# types_and_waits COMMAND PROGRESS: that shows, and is gone at the end.
types_and_waits() {
	echo "$1" >typed
	type_in_terminal 'sh typed; echo "status $?"'
	wait_until shows "^  opsis: $2.*, [0-9]* s$"
	[ ! -e stopped ] || kill -CONT "$(cat stopped)"
	wait_until shows '^status 0'
	lacks "$(screen)" '  opsis: '
}

@test "a slow step shows its progress on a terminal, and leaves only the output" {
	need_slow
	cp -r --no-preserve=mode "$FROZEN/regions" session
	types_and_waits "$(slowed session/tasks) opsis report --session-dir session --format csv" 'reading the session'
	diff <(screen | sed '1d; /^status/,$d') <(opsis report --session-dir session --format csv 2>&1)
}

@test "progress is not written to a pipe, nor for a quick command" {
	need_slow
	cp -r --no-preserve=mode "$FROZEN/regions" session
	opsis report --session-dir session >expected
	TERM=xterm script -qec "$(slowed session/tasks) opsis report --session-dir session 2>&1 | cat" /dev/null >slow
	diff expected <(tr -d '\r' <slow)
	TERM=xterm script -qec "opsis report --session-dir session >out" /dev/null >quick
	[ ! -s quick ]
}

@test "progress of a search for images" {
	need_slow
	{ yes | head -c 8M && cat /bin/true; } >big
	types_and_waits "$(slowed big 2) opsis images big" 'searching big, [0-9.]*%'
	diff <(screen | sed '1d; /^status/,$d') <(opsis images big | fold -w 100 | sed 's/ *$//')
}

@test "progress of an import" {
	need_slow
	echo /bin/true,0,0x2400,7 >counts.csv
	types_and_waits "$(slowed counts.csv) opsis import counts.csv" 'importing counts.csv'
	shows '^opsis: imported 7 samples'
}

@test "progress of the wait for names at the end of a recording" {
	need_slow
	compile split.c split
	# shellcheck disable=SC2016 # For the inner shell.
	echo 'pgrep -x opsis-symbols -P $PPID >stopped; kill -STOP $(cat stopped); ./split 100; echo done' >workload
	types_and_waits 'opsis record sh workload' 'reading the last symbols'
	shows '^done$'
	between 1 "$(samples_of sixty)" 1000
}

@test "top has colours, unless NO_COLOR is set" {
	local colour=$'\e''\[[0-9;]*[34][0-7]m' setting
	grep -q 'define HAVE_NCURSESW' "$OPSIS_BUILD/config.h" || skip "needs ncursesw"
	for setting in '' 1; do
		terminal -f /dev/null new-session -d -s "top$setting" "NO_COLOR=$setting '$PWD/bin/opsis' top --session-dir '$FROZEN/archive.zip'"
		wait_until shows a_most
		terminal send-keys a
		wait_until shows COUNT_TO
		terminal capture-pane -pe >"screen$setting"
	done
	grep -q "$colour" screen
	run -1 grep "$colour" screen1
}
