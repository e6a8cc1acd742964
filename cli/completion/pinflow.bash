# Completes pinflow in bash. Where the program offers nothing, file names are offered.
_pinflow() {
	local word
	COMPREPLY=()
	while IFS= read -r word; do
		COMPREPLY+=("$word")
	done < <(pinflow complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _pinflow pinflow
