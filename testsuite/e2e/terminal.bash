# A shell on a terminal, which tmux stands in for.

terminal() { tmux -u -S "$PWD/tmux" "$@" 3>&-; }
screen() { terminal capture-pane -p -S -1000; }
shows() { screen | grep -q -- "$1"; }

type_in_terminal() {
	need_sampling
	terminal -f /dev/null new-session -d -x 100 -y 12 "env PS1='$ ' PATH='$PATH' bash --norc"
	wait_until shows '^\$'
	terminal send-keys "$1" Enter
}
