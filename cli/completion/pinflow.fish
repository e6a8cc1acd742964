# Completes pinflow in fish. Where the program offers nothing, file names are offered.
function __pinflow_offers
    set -l before (commandline -opc)
    set -l word (commandline -ct)
    pinflow complete -- $before[2..] "$word" 2>/dev/null | string match -r '.+'
end
complete -c pinflow -n '__pinflow_offers >/dev/null' -f -a '(__pinflow_offers)'
