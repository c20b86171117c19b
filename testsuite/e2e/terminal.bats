# On a terminal, which tmux stands in for.

load common
load terminal

shows_status() { screen | tail -n 1 | grep -q '^ opsis: [0-9]* samples of'; }
all_rows_scroll() { [ "$(terminal display -p '#{scroll_region_lower}')" = 11 ]; }

@test "a live status line, and Ctrl-C is the command's" {
	compile signals.c signals
	type_in_terminal 'opsis record ./signals; echo "status $?"'
	wait_until shows_status
	terminal send-keys C-c
	wait_until shows '^status 9'
	holds "$(screen)" 'interrupts: 1'
	[ "$(screen | grep -c 'opsis: ')" = 1 ]
	holds "$(screen)" 'next: opsis report'
	all_rows_scroll
}

@test "the status line never mixes with the command's output or input" {
	# shellcheck disable=SC2016 # For the inner shell.
	echo 'for i in $(seq 40); do printf "$i"; sleep 0.02; echo .; done; printf "name? "; read -r name; echo "hello $name"' >dialogue
	type_in_terminal 'opsis record sh dialogue'
	wait_until shows 'name?'
	wait_until shows_status
	terminal send-keys world Enter
	wait_until shows 'next: opsis report'
	diff <(screen | sed -n '2,43p') <(seq -f %g. 40 && printf '%s\n' 'name? world' 'hello world')
}

@test "the terminal is put back at Ctrl-Z, and when opsis is killed" {
	type_in_terminal 'opsis record sleep 20'
	wait_until shows_status
	terminal send-keys C-z
	wait_until shows Stopped
	all_rows_scroll
	terminal send-keys fg Enter
	wait_until shows_status
	pkill -KILL -x opsis -P "$(terminal display -p '#{pane_pid}')"
	wait_until all_rows_scroll
}
