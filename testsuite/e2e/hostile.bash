# A program whose names try to break out of every format.

# What each function of workloads/hostile.c is renamed to, and how opsis must show that.
declare -gA HOSTILE_NAMES=(
	[markup]='</script><img src=x onerror=alert(1)>]]>&amp;<!--'
	[quotes]="say \"it\"; 'so', \\"
	[lines]=$'one\nfn=two\r\n'
	[escapes]=$'\e[31mred\e]0;title\a'
	[formula]='=1+cmd|calc'
	[not_utf8]=$'caf\xe9\xff\xef\xbf\xbe'
	[numbered]='(1) 2'
)
# shellcheck disable=SC2034 # For the tests that load this.
HOSTILE_SHOWN=(
	"${HOSTILE_NAMES[markup]}"
	"${HOSTILE_NAMES[quotes]}"
	'one\x0afn=two\x0d\x0a'
	'\x1b[31mred\x1b]0;title\x07'
	"${HOSTILE_NAMES[formula]}"
	'caf\xe9\xff\xef\xbf\xbe'
	"${HOSTILE_NAMES[numbered]}"
)

# record_hostile FOLDER: builds the program there, and records it in FOLDER/opsis_data.
record_hostile() {
	local name renamings=()
	for name in "${!HOSTILE_NAMES[@]}"; do renamings+=(--redefine-sym "$name=${HOSTILE_NAMES[$name]}"); done
	compile hostile.c "$1/hostile" -g -I"$WORKLOADS/../../libitt" "$OPSIS_BUILD/agents/libopsis-itt.a"
	objcopy "${renamings[@]}" "$1/hostile"
	"$OPSIS_BUILD/opsis" record --session-dir "$1/opsis_data" "$1/hostile" 2>/dev/null
}
