#!/bin/sh
# Usage: manual.sh PLEXA PAGE
# Writes the man page from the command's own help.
set -eu
plexa=$1

# A line that ends in a colon heads a list of terms, or of examples; the rest is prose.
roff() {
    sed 's/\\/\\e/g; s/-/\\-/g' | awk '
        /^$/ { mode = ""; print ".PP"; next }
        /^usage: / { print ".B"; print substr($0, 8); next }
        /^[a-z].*:$/ && length < 50 { mode = $0; print ".I"; print; next }
        /^  / && mode !~ /^example/ && match(substr($0, 3), /  +/) {
            print ".TP\n.B\n\\&" substr($0, 3, RSTART - 1)
            print "\\&" substr($0, 2 + RSTART + RLENGTH)
            next
        }
        /^  / { print ".EX\n\\&" $0 "\n.EE"; next }
        { print "\\&" $0 }'
}

overview=$("$plexa" --help)
{
    echo ".TH PLEXA 1 \"\" \"$("$plexa" --version)\" \"User Commands\""
    printf '%s\n' '.SH NAME' 'plexa \- train and run neural networks' '.SH SYNOPSIS'
    printf '%s\n' "$overview" | roff
    echo '.SH VERBS'
    for verb in $(printf '%s\n' "$overview" | awk '/^example/ { exit } /^  [a-z]/ { print $1 }'); do
        help=$("$plexa" "$verb" --help)
        echo ".SS $verb"
        printf '%s\n' "$help" | roff
    done
    printf '%s\n' '.SH EXIT STATUS' '0 if it is done, 1 if it failed, and 2 for a wrong call.'
} >"$2.part"
mv "$2.part" "$2"
