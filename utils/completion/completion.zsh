#compdef @NAMES@
# Completion of opsis for zsh. The program itself says what fits.

local -a answer offers
answer=("${(@f)$(${~words[1]} --complete "${(@Q)words[1,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")

case $answer[1] in
words)
	offers=("${(@)${(@)${(@)answer[2,-1]//:/\\:}/$'\t'/:}%:}")
	_describe opsis offers
	;;
files)
	compset -P 1 '--*='
	_files
	;;
folders)
	compset -P 1 '--*='
	_files -/
	;;
command*)
	compset -n $((${answer[1]#* } + 1))
	_normal
	;;
*) return 1 ;;
esac
