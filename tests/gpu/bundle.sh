#!/usr/bin/env bash
# Usage: bundle.sh PLEXA   The bundle needs no library of this machine's but the C library.
set -euo pipefail
bundle=$(mktemp -d)
trap 'rm -rf "$bundle"' EXIT
"$(dirname "$0")/../../scripts/gpu-bundle" "$1" "$bundle"
if LD_LIBRARY_PATH=$bundle/lib ldd "$bundle/lib/plexa" | grep '=>' |
    grep -vE "=> $bundle/|lib(c|m|dl|pthread|rt)\.so"; then
    exit 1
fi
"$bundle/plexa" list devices | grep 'found: cpu'
