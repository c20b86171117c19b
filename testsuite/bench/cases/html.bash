# The HTML page of a million samples: writing it, and drawing it in headless Chromium.
# shellcheck disable=SC2154 # bench.sh sets them.

prepare_html() {
	timed ./make_session html-session 1000000
}

run_html() {
	local times modules=$build/npm/node_modules

	timed ./opsis export --session-dir html-session -o page.html
	at_most "export, s" "$end - $start" 1
	at_most "export, MB of memory" "$memory / 1e6" 200
	at_most "page, MB" "$(megabytes_in page.html)" 10
	if [ ! -d "$modules/playwright-core" ]; then
		echo "bench: to time the drawing too, run './build.sh check-full' first" >&2
		return
	fi
	times=$(NODE_PATH=$modules node "$here/html_draw.mjs" page.html 1000)
	at_most "first drawing, s" "${times% *}" 1
	at_most "with the table redone, s" "${times#* }" 1.5
	times=$(NODE_PATH=$modules node "$here/html_draw.mjs" page.html 0)
	at_most "while the browser starts, s" "${times% *}" 1.5
}
