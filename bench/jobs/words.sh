#!/bin/bash
# Bash's job in the benchmark: makes up paths, takes them apart and counts them. It never forks.
declare -A seen
RANDOM=1
note() {
    local name=${1##*/}
    case $name in
    *.c | *.h) seen[${name%.*}]+=x ;;
    *) [[ $name =~ ^f([0-9a-f]+) ]] && seen[${BASH_REMATCH[1]^^}]+=y ;;
    esac
}
endings=(c h txt o md)
for ((i = 0; i < 2500; i++)); do
    printf -v path '/src/d%d/f%x.%s' $((RANDOM % 40)) $((RANDOM % 900)) "${endings[RANDOM % 5]}"
    note "${path//\/d/\/dir}"
done
for name in "${!seen[@]}"; do echo "$name ${#seen[$name]}"; done
