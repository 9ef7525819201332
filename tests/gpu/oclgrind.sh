#!/usr/bin/env bash
# Usage: oclgrind.sh PROGRAM...   Oclgrind's exit status stays 0, so any report is made a failure.
set -u
log=$(mktemp)
trap 'rm -f "$log"' EXIT
oclgrind --data-races --check-api --local-mem-size 49152 --max-errors 5 "$@" 2>"$log"
status=$?
cat "$log"
# A report fails a program that skipped some of its tests too.
grep -qvE '^(\[.*| [0-9]+ SKIPPED TEST\(S\)|)$' "$log" && exit 1
exit "$status"
