# Completion, in the program and in real shells.

load common
load terminal

offers() { opsis --complete "$@" | cut -f 1 | xargs; }

@test "commands, options and values are offered from the program's tables" {
	[ "$(offers opsis re)" = "words record report resume" ]
	[ "$(offers opsis help ann)" = "words annotate" ]
	[ "$(offers opsis report --call)" = "words --callgraph --callees --callers" ]
	[ "$(offers opsis report -g --format '')" = "words text csv json xml" ]
	[ "$(offers opsis export --format=s)" = "words --format=svg --format=speedscope" ]
	[ "$(offers opsis report --by thread,t)" = "words thread,thread thread,time" ]
	[ "$(offers /usr/bin/opreport -lm tg)" = "words tgid" ]
	[ "$(offers opsis opreport -Dsm)" = "words -Dsmart" ]
	[ "$(offers opsis record -F '')" = "" ]
	[ "$(offers opsis pause '')" = "" ]
	[ "$(offers opsis images '')" = files ]
	[ "$(offers opsis report --root '')" = folders ]
	[ "$(offers opsis record -qF 99 '')" = "command 4" ]
	[ "$(offers operf -g -- ls --format '')" = "command 3" ]
	[ "$(offers opsis count make -e '')" = "command 2" ]
	need_sampling
	[ "$(offers opsis record -e page-faults,task-c)" = "words page-faults,task-clock" ]
}

@test "each value that is offered is taken, and each format is offered" {
	local command option value values
	need_slow
	for command in report:by report:sort annotate:color opreport:sort opreport:merge opreport:demangle \
		opreport:verbose record:jit operf:verbose {report,export,diff,annotate,images,events,count}:format; do
		option=--${command#*:} command=${command%:*}
		values=$(offers opsis "$command" "$option" '')
		values=${values#words }
		# A later error shows that the value was taken, and nothing is run.
		for value in $values; do
			run -2 opsis "$command" "$option" "$value" "$option" nonsense
			holds "$output" nonsense
		done
		[ "$option" != --format ] || holds "$output." "choose from ${values// /, }."
	done
}

# Each line is what is typed before a Tab, a bar, and what the line must then be.
CASES="opsis anno|opsis annotate
opsis report --debug-i|opsis report --debug-info
opsis export --format spe|opsis export --format speedscope
opsis export --format=spe|opsis export --format=speedscope
opsis report --by cpu,thr|opsis report --by cpu,thread
opsis report time:1-2 --rev|opsis report time:1-2 --reverse
opsis images some-fi|opsis images some-file
opsis report --output=some-fi|opsis report --output=some-file
opsis report --root some-f|opsis report --root some-folder/
opsis record -F 99 rare-pro|opsis record -F 99 rare-program
opsis record --jit=all -e cpu-clock:u -- opsis anno|opsis record --jit=all -e cpu-clock:u -- opsis annotate
opsis record cat some-fi|opsis record cat some-file
opreport --demangle sm|opreport --demangle smart
operf -g rare-pro|operf -g rare-program"

install_completions() {
	make -s -C "$OPSIS_BUILD" install-bashcompletionDATA install-zshcompletionDATA prefix="$PWD"
	mkdir some-folder
	touch some-file
	cp /bin/true bin/rare-program
}

line_is() { [ "$(terminal capture-pane -p | grep . | tail -n 1)" = "> $1" ]; }

# completes_all SHELL_COMMAND
completes_all() {
	local typed expected
	terminal -f /dev/null new-session -d -x 120 -y 12 "env HOME='$PWD' PATH='$PATH' $1"
	wait_until shows '^>$'
	while IFS='|' read -r typed expected; do
		terminal send-keys C-u "$typed" Tab
		wait_until line_is "$expected" || { screen && return 1; }
	done <<<"$CASES"
}

@test "bash completes with the installed script" {
	[ -e /usr/share/bash-completion/bash_completion ] || skip "needs bash-completion"
	install_completions
	echo "PS1='> '; . /usr/share/bash-completion/bash_completion" >.bashrc
	completes_all "XDG_DATA_DIRS='$PWD/share' bash"
}

@test "zsh completes with the installed script" {
	need_slow
	need_program zsh
	install_completions
	echo "PS1='> '; fpath+=~/share/zsh/site-functions; autoload compinit; compinit -u; bindkey -e" >.zshrc
	completes_all 'zsh -d'
}
