#!/usr/bin/env bats
# opsis top, under tmux.

load common
load terminal
load hostile

setup_file() {
	grep -q 'define HAVE_NCURSESW' "$OPSIS_BUILD/config.h" || skip "needs ncursesw"
	compile split.c "$BATS_FILE_TMPDIR/split" -g
	export SPLIT=$BATS_FILE_TMPDIR/split
}

press() { terminal send-keys "$@"; }
row() { terminal capture-pane -p | sed -n "$1p"; }
row_shows() { row "$1" | grep -q -- "$2"; }
hottest_is() { row_shows 4 " $1\$"; }
is_live_and_busy() { [[ $(screen) == *'(live'*' sixty'* ]]; }
is_gone() { ! kill -0 "$1"; }
no_files_are_left() { [ -z "$(ls -A tmp)" ]; }

start_top() {
	mkdir tmp
	type_in_terminal "stty -g >modes; TMPDIR=\$PWD/tmp opsis top $1; s=\$?; stty -g | cmp - modes && echo \"status \$s\""
}

ends_cleanly() {
	wait_until shows "^status ${1:-0}"
	[ "$(terminal display -p '#{alternate_on} #{cursor_flag}')" = "0 1" ]
	no_files_are_left
}

@test "a command: its functions, their callers and code, and its output" {
	printf '%s\n' "printf 'said \033[2J\n'; echo warned >&2; cat; '$SPLIT' 200; exit 3" >script
	mkdir opsis_data
	start_top "sh script"
	wait_until row_shows 1 'ended with status 3'
	hottest_is sixty
	lacks "$(screen)" said
	row_shows 12 '^q quit'

	press Down Enter
	wait_until shows Callers
	row_shows 4 ' thirty$'
	row_shows 7 ' main$'
	press Enter
	wait_until row_shows 4 ' main$'
	row_shows 10 ' sixty$'
	press Left Left Up a
	wait_until shows '%.*SPIN(6 \* tenth)'
	press o
	wait_until shows '^warned'

	press q
	ends_cleanly
	holds "$(screen)" $'said \\x1b[2J\nwarned'
	[ -z "$(ls -A opsis_data)" ]
}

@test "names stay text, the window may change, and a session is only read" {
	need_sampling
	record_hostile .
	before=$(cd opsis_data && disk_state)
	start_top "--session-dir opsis_data"
	wait_until row_shows 1 ended
	terminal resize-window -x 3 -y 2
	press End Home
	terminal resize-window -x 130 -y 30
	wait_until row_shows 30 '^q quit'
	for name in "${HOSTILE_SHOWN[@]}"; do holds "$(screen)" "$name"; done
	[ "$(terminal display -p '#{pane_title}')" != title ]
	press q
	ends_cleanly
	[ "$(cd opsis_data && disk_state)" = "$before" ]
}

@test "when top is killed, what it started ends too, and no file is left" {
	# shellcheck disable=SC2016 # For the inner shell.
	echo 'sleep 60 & echo $! >child; wait' >script
	start_top "sh script"
	wait_until row_shows 1 live
	wait_until test -s child
	pkill -KILL -x opsis -P "$(terminal display -p '#{pane_pid}')"
	wait_until is_gone "$(cat child)"
	wait_until no_files_are_left
}

@test "what cannot be watched gets one message" {
	start_top ./absent
	ends_cleanly 1
	holds "$(screen)" "cannot run ./absent"
	run -1 setsid -w opsis top touch started
	holds "$output" "needs a terminal"
	[ ! -e started ]
	run -2 opsis top
	run -2 opsis top --session-dir here true
}

@test "a process: the recent view follows its phases, and it runs on afterwards" {
	need_slow
	in_background "$SPLIT" 10000
	local pid=$!
	start_top "--recent 1 -p $pid"
	wait_until hottest_is sixty
	wait_until hottest_is thirty
	press t
	wait_until hottest_is sixty
	press C-c
	wait_until shows '^\$$'
	no_files_are_left
	kill -0 "$pid"
}

@test "a recording in progress is followed, and then the next one" {
	need_slow
	need_sampling
	in_background opsis record -q "$SPLIT" 60000
	local recorder=$!
	wait_until opsis report
	start_top ""
	wait_until hottest_is sixty
	row_shows 1 live
	kill "$recorder"
	wait_until row_shows 1 'ended with status 143'
	wait "$recorder" || true
	opsis record -q sleep 0.1
	wait_until row_shows 1 'sleep 0.1'
	press q
	ends_cleanly
}

@test "a series is live and has samples, however short its sessions" {
	need_slow
	need_sampling
	in_background opsis record -q --rotate 0.3 --keep 1000 "$SPLIT" 60000
	local recorder=$!
	wait_until test -e opsis_data/latest
	start_top ""
	wait_until is_live_and_busy
	kill "$recorder"
	wait_until row_shows 1 'ended with status 143'
	press q
	ends_cleanly
}

@test "a command that floods the terminal and ignores SIGTERM does not hold top up" {
	need_slow
	echo 'trap "" TERM; echo $$ >child; exec yes' >script
	start_top "sh script"
	wait_until row_shows 4 '%'
	press o
	wait_until row_shows 8 '^y$'
	press q
	ends_cleanly
	is_gone "$(cat child)"
}
