#compdef ptop
# Completion for ptop. The words come from the program, so they follow its configuration.

local -a program=($words[1]) found
local dashes=${words[(i)--]} before=$words[CURRENT-1]

if (( dashes < CURRENT )); then
	shift $dashes words
	(( CURRENT -= dashes ))
	_normal
	return
fi
(( CURRENT > 2 )) && [[ $words[2] != -* ]] && program+=($words[2])

case $program[2]:$before in
*:(-e|--event))
	compset -P '*[,{]'
	found=($($words[1] list --json | grep -oE '"(event|alias)":"[^"]*' | cut -d'"' -f4)) ;;
compare:--metric)
	found=(wall_time cpu_time run_delay max_rss
		$($words[1] list --json | grep -oE '"(event|alias)":"[^"]*' | cut -d'"' -f4)) ;;
*:--screen)
	found=($($words[1] config | sed -n 's/^\[screen \(.*\)\]/\1/p')) ;;
(stat:(-M|--metrics)|(|replay):-o))
	compset -P '*,'
	found=($($words[1] list --raw-dump metric ${${program[2]:#replay}:+metricgroup})) ;;
tables:tables)
	found=(import) ;;
*:(-p|--pid))
	compset -P '*,'
	_pids
	return ;;
*:-u)
	_users
	return ;;
*:--[a-z]*)
	found=(${(s:|:)${"$($program --help | grep -oE -- "$before [a-z]+(\|[a-z]+)+")"#* }}) ;;
esac 2>/dev/null

if (( !$#found )) && [[ $PREFIX == -* ]]; then
	found=($($program --help | grep -oE -- '(^|[[ |])--?[A-Za-z][A-Za-z-]*' | tr -d '[ |'))
elif (( CURRENT == 2 )); then
	found=($($program --help | sed -n 's/^ *ptop \([a-z][a-z]*\).*/\1/p'))
fi
(( $#found )) && compadd -a found || _files
