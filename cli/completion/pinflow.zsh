#compdef pinflow
# Completes pinflow in zsh. Where the program offers nothing, file names are offered.
_pinflow() {
	local -a offered
	offered=(${(f)"$(pinflow complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	compadd -a offered || _files
}
if [[ $funcstack[1] == _pinflow ]]; then
	_pinflow "$@"
else
	compdef _pinflow pinflow
fi
