# Completion of opsis for bash-completion. The program itself says what fits.

# The index in COMP_WORDS, which are also split at = and :, of the one of `words` at $1.
_opsis_offset() {
	local IFS='' offset=0
	local before="${words[*]:0:$1}"
	while [ "${COMP_WORDS[*]:0:offset}" != "$before" ] && ((offset < COMP_CWORD)); do
		offset=$((offset + 1))
	done
	echo "$offset"
}

_opsis() {
	# shellcheck disable=SC2034 # _init_completion sets them all.
	local cur prev words cword answer line
	_init_completion -n =: || return
	mapfile -t answer < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:0:cword}" "$cur" 2>/dev/null)

	case ${answer[0]-} in
	words)
		for line in "${answer[@]:1}"; do
			line=${line%%$'\t'*}
			COMPREPLY+=("${line#"${cur%"$2"}"}")
		done
		;;
	files | folders)
		[[ $cur != --*=* ]] || cur=${cur#*=}
		if [ "${answer[0]}" = files ]; then _filedir; else _filedir -d; fi
		;;
	command*) _command_offset "$(_opsis_offset "${answer[0]#* }")" ;;
	esac
}

complete -F _opsis @NAMES@
