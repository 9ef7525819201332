#!/usr/bin/env bash
# Usage: tests/install/check.sh BUILD [deb|wheel|git|fetch|r]...
# Installs the working tree in each way that a user can, outside the checkout, and runs the main job.
# BUILD is a finished build, for the .deb. The others build anew, but ccache compiles each file once.
set -euo pipefail
build=$(realpath "$1")
shift
checkout=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
source=$work/source tests=$work/source/tests/install

read -ra cmake_flags <<<"${CMAKE_FLAGS-}"
mkdir "$work/tmp" "$source"
unset PYTHONPATH LD_LIBRARY_PATH
export CC=${CC:-cc} CMAKE_ARGS=${CMAKE_FLAGS-} SKBUILD_BUILD_DIR=build TMPDIR=$work/tmp
export PIP_DISABLE_PIP_VERSION_CHECK=1
if command -v ccache >/dev/null; then
    export CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$work
fi

say() { echo "-- $* ($SECONDS s)"; }
fail() { echo "FAILED: $*" >&2 && exit 1; }
quietly() { "$@" >"$work/log" 2>&1 || { tail -n 60 "$work/log" >&2 && fail "$*"; }; }

snapshot() {
    git -C "$checkout" ls-files -z --cached --others --exclude-standard |
        tar -C "$checkout" --null --ignore-failed-read -T - -c | tar -C "$source" -x
    git -C "$source" init --quiet --initial-branch=main
    git -C "$source" add --all
    git -C "$source" -c user.name=check -c user.email= commit --quiet --no-gpg-sign -m snapshot
}

run_command() { # PLEXA
    rm -f command.plx command.png
    "$1" train penguins.csv --target species --quiet -o command.plx
    "$1" eval command.plx penguins-held-out.csv --json --quiet |
        python3 -c 'import json, sys; assert json.load(sys.stdin)["accuracy"] >= 0.9'
    "$1" plot command.plx --quiet -o command.png
    [[ $(head -c 4 command.png | tail -c 3) == PNG ]] || fail "$1 drew no picture"
    python3 "$tests/workbench.py" "$1"
}

run_package() { # ENVIRONMENT REQUIREMENT
    python3 -m venv "$1"
    quietly "$1/bin/pip" install "$2"
    run_command "$1/bin/plexa"
    "$1/bin/python" "$tests/main_job.py"
}

check_exports() { # NM-OPTION LIBRARY
    local names
    names=$(nm "$1" --defined-only "$2" | awk 'NF == 3 { print $3 }')
    grep -qx plx_model_fit <<<"$names" || fail "$2 lacks plx_model_fit"
    if grep -v '^plx_' <<<"$names"; then fail "$2 exports those names"; fi
}

# dpkg checks the dependencies against a copy of the system's list, and leaves the system alone.
install_deb() { # ROOT
    quietly cpack --config "$build/CPackConfig.cmake" -B "$work/deb"
    mkdir -p "$1/var/lib/dpkg"/{info,updates} "$work/idle"
    cp /var/lib/dpkg/status "$1/var/lib/dpkg"
    ln -s /bin/true "$work/idle/ldconfig"
    PATH=$work/idle:$PATH quietly dpkg --root="$1" --log="$work/dpkg.log" --no-triggers \
        --force-not-root --force-bad-path --force-script-chrootless --path-include='/usr/share/*' \
        --install "$work"/deb/plexa_*.deb
}

check_deb() {
    local usr=$work/root/usr libraries flags header
    install_deb "$work/root"
    run_command "$usr/bin/plexa"
    libraries=$(dirname "$(find "$usr" -name libplexa.a)")
    [[ $(zcat "$usr/share/man/man1/plexa.1.gz") == *".SS train"* ]] || fail "no man page"
    [[ -f $usr/share/bash-completion/completions/plexa ]] || fail "no completion"
    [[ $(readelf -d "$libraries/libplexa.so") == *"[libplexa.so.0]"* ]] || fail "no soname"
    check_exports --dynamic "$libraries/libplexa.so"
    check_exports --extern-only "$libraries/libplexa.a"

    say "each header as C++, and a C++ program"
    for header in "$usr"/include/plexa/*.h; do
        "${CXX:-c++}" -std=c++11 -Wall -Wextra -Wpedantic -Werror -I"$usr/include" -fsyntax-only \
            -x c++ "$header"
    done
    export PKG_CONFIG_PATH=$libraries/pkgconfig
    read -ra flags < <(pkg-config --cflags --libs plexa)
    "${CXX:-c++}" -x c++ - "${flags[@]}" -o version \
        <<<$'#include <plexa/plexa.h>\nint main() { return plx_version()[0] == 0; }'
    LD_LIBRARY_PATH=$libraries ./version

    say "pkg-config, shared and static"
    "$CC" "$tests/main_job.c" "${flags[@]}" -o shared
    LD_LIBRARY_PATH=$libraries ./shared
    read -ra flags < <(pkg-config --static --cflags --libs plexa)
    "$CC" "$tests/main_job.c" "${flags[@]/#-lplexa/-l:libplexa.a}" -o static
    ./static

    say "find_package"
    quietly cmake -S "$tests/find" -B "$work/find" -DCMAKE_PREFIX_PATH="$usr"
    quietly cmake --build "$work/find"
    "$work/find/main_job"
}

check_wheel() {
    local site outside
    quietly "$source/scripts/wheel" "$work/dist"
    du -h "$work"/dist/plexa-*manylinux*.whl
    run_package "$work/from-wheel" "$work"/dist/*.whl
    site=$(echo "$work"/from-wheel/lib/python*/site-packages)
    check_exports --dynamic "$site/plexa/libplexa_python.so"
    # Python and NumPy need all that may come from the system.
    outside=$(ldd "$site/plexa/libplexa_python.so" "$site/plexa.scripts/plexa" |
        awk -v own="$work" '$2 == "=>" && index($3, own) != 1 { print $1 }')
    if grep -vE '^lib(c|m|dl|pthread|rt|gcc_s|stdc\+\+|z|expat)\.so' <<<"$outside"; then
        fail "the wheel needs those libraries"
    fi
}

# The wheel has had the CUDA kernels, which ccache cannot keep.
check_git() {
    CMAKE_ARGS="$CMAKE_ARGS -DPLEXA_CUDA=OFF" run_package "$work/from-git" "git+file://$source"
}

# Make, unlike Ninja, compiles in the fetched project's own folder, as ccache needs.
check_fetch() {
    quietly cmake -S "$tests/fetch" -B "$work/fetch" -G "Unix Makefiles" -DCMAKE_BUILD_TYPE=Release \
        -DPLEXA_URL="file://$source" -DPLEXA_CUDA=OFF "${cmake_flags[@]}"
    quietly cmake --build "$work/fetch" --target main_job
    "$work/fetch/main_job"
}

# R CMD check installs the tarball as R CMD INSTALL does, and runs the manual's examples. Outside
# UTF-8 it asks for a locale that a bare system lacks.
check_r() {
    local -x LC_ALL=C.UTF-8
    quietly "$source/scripts/r-package" "$work/dist"
    CMAKE_ARGS="$CMAKE_ARGS -DPLEXA_CUDA=OFF" quietly R CMD check --no-manual "$work"/dist/plexa_*.tar.gz
    if grep -A20 -E '(WARNING|ERROR)$' plexa.Rcheck/00check.log; then fail "R CMD check"; fi
    R_LIBS=$work/plexa.Rcheck Rscript "$tests/main_job.R"
}

snapshot
cd "$work"
cp "$source"/examples/penguins*.csv .
(($#)) || set -- deb wheel git fetch r
for way in "$@"; do
    say "$way"
    "check_$way"
done
say "all passed"
