# shellcheck shell=bash
# Bash completion for plexa. It asks the command itself, and so knows every verb, option and name.

_plexa_names() { # PLEXA TABLE: the names in the first list that `plexa list` shows
    "$1" list "$2" 2>/dev/null | awk '/^$/ { exit } /^[a-z]/ && $1 !~ /:$/ { print $1 }'
}

_plexa() {
    local plexa=${1/#\~/$HOME} word=$2 last=$3 verb=${COMP_WORDS[1]} words=
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$plexa" --help | awk '/^example/ { exit } /^  [a-z]/ { print $1 }')"
    elif [[ $word == -* ]]; then
        words="--help $("$plexa" "$verb" --help 2>/dev/null |
            sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p')"
    elif [[ $verb == train && ($last == --optimizer || $last == --rule) ]]; then
        words=$(_plexa_names "$plexa" optimizers)
    else
        case $last in
        --model) words=$(_plexa_names "$plexa" models) ;;
        --loss) words=$(_plexa_names "$plexa" losses) ;;
        --schedule) words=$(_plexa_names "$plexa" schedules) ;;
        --device) words=$(_plexa_names "$plexa" devices) ;;
        --activation) words=$(_plexa_names "$plexa" functions) ;;
        *[!a-z-]*) ;;
        # The help spells such choices as `--header yes|no` or `list rules|functions`.
        *) words=$("$plexa" "$verb" --help 2>/dev/null |
            sed -nE "s/.* $last ([a-z0-9-]+(\|[a-z0-9-]+)+)( .*|$)/\1/p" | tr '|' ' ') ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _plexa plexa
