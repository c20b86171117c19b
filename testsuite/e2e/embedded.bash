# Shared by the tests of embedded images.

# payload PREFIX [FLAG]...: builds PREFIX.so.
payload() {
	compile payload.c "$1.so" -g -fPIC -shared -nostdlib -fno-stack-protector -Wl,-e,enter \
		-Wl,--build-id -DPREFIX="$1" "${@:2}"
}

# runs_75_25 PREFIX: the image's functions have their shares, and their stacks start at main.
runs_75_25() {
	local most rest
	most=$(samples_of "$1_most") rest=$(samples_of "$1_rest")
	between 500 "$((most + rest))" 1e9
	between 72 "$(jq -n "100 * $most / ($most + $rest)")" 78
	between 98 "$(jq -n "100 * $(stacks_matching ";main;.*call_into;enter;$1_(most|rest)$") /
		$(stacks_matching ";$1_(most|rest)$")")" 100.01
}

image_of() { json "first(.rows[] | select(.symbol == \"$1\").image)"; }

# outlives FILE...: the report is the same without them.
outlives() {
	local before
	before=$(json .rows && folded)
	rm -f "$@"
	[ "$(json .rows && folded)" = "$before" ]
}

# has_hottest_line SYMBOL
has_hottest_line() {
	holds "$(opsis report --debug-info | grep " $1")" \
		"payload.c:$(grep -n 'hottest line' "$WORKLOADS/payload.c" | cut -d: -f1)"
}
