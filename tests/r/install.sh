#!/usr/bin/env bash
# Usage: tests/r/install.sh BUILD
# Installs r/ into BUILD/r/library, with the library of that build.
set -euo pipefail
build=$(realpath "$1")
rm -rf "$build/r"
mkdir -p "$build/r/library"
cp -r "$(dirname "$0")/../../r" "$build/r/plexa"
PLEXA_BUILD=$build R CMD INSTALL --no-docs --library="$build/r/library" "$build/r/plexa"
