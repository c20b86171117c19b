#!/bin/sh
# embed.sh FILE... prints the C definitions that assets.h declares, made of the page's sources.
set -eu

# joined SUFFIX FILE...
joined() {
	suffix=$1
	shift
	for file; do
		case $file in *"$suffix") cat "$file" ;; esac
	done
}

# The modules become one, so their names must not clash, and nothing is left to import.
script() { joined .mjs "$@" | sed '/^import /{:more; /;$/!{N; b more;}; d;}'; }

define() {
	echo "const char $1[] = {"
	od -An -v -to1 | sed "s/ \([0-7]*\)/'\\\\\1',/g"
	echo '0 };'
}

echo '#include "utils/format/html/assets.h"'
joined .css "$@" | define op_html_style
joined .html "$@" | define op_html_panels
script "$@" | define op_html_script
script "$@" | sha256sum | cut -d ' ' -f 1 | tr a-f A-F | basenc --base16 -d | base64 | tr -d '\n' |
	define op_html_script_hash
