# shellcheck shell=bash
# Completion for ptop. The words come from the program, so they follow its configuration.

# _ptop_words KIND PROGRAM [COMMAND]
_ptop_words() {
	case $1 in
	commands) "$2" --help | sed -n 's/^ *ptop \([a-z][a-z]*\).*/\1/p' ;;
	options) "${@:2}" --help | grep -oE -- '(^|[[ |])--?[A-Za-z][A-Za-z-]*' | tr -d '[ |' ;;
	events) "$2" list --json | grep -oE '"(event|alias)":"[^"]*' | cut -d'"' -f4 ;;
	screen) "$2" config | sed -n 's/^\[screen \(.*\)\]/\1/p' ;;
	metric) "$2" list --raw-dump metric ;;
	group) "$2" list --raw-dump metricgroup ;;
	*) "${@:2}" --help | grep -oE -- "$1 [a-z]+(\|[a-z]+)+" | cut -d' ' -f2 | tr '|' '\n' ;;
	esac 2>/dev/null
}

_ptop() {
	local program=("$1") word=$2 head='' words='' i
	[[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} != -* ]] && program+=("${COMP_WORDS[1]}")
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done
	[[ $word == *[,\{]* ]] && head=${word%"${word##*[,\{]}"}
	case ${program[1]-}:$3 in
	*:-e | *:--event) words=$(_ptop_words events "$1") ;;
	*:--screen) words=$(_ptop_words screen "$1") ;;
	stat:-M | stat:--metrics) words="$(_ptop_words metric "$1") $(_ptop_words group "$1")" ;;
	tables:tables) words=import ;;
	:-o | replay:-o) words=$(_ptop_words metric "$1") ;;
	compare:--metric) words="wall_time cpu_time run_delay max_rss $(_ptop_words events "$1")" ;;
	*:-p | *:--pid) words=$(cd /proc && echo [0-9]*) ;;
	*:-u) words=$(compgen -u) ;;
	*:--?*) words=$(_ptop_words "$3" "${program[@]}") ;;
	esac
	if [[ -z $words && $word == -* ]]; then
		words=$(_ptop_words options "${program[@]}")
	elif ((COMP_CWORD == 1)); then
		words=$(_ptop_words commands "$1")
	fi
	COMPREPLY=()
	for i in $words; do
		[[ $head$i == "$word"* ]] && COMPREPLY+=("$head$i")
	done
}

complete -o default -F _ptop ptop
