#!/usr/bin/env bash
# Builds this folder's project in the given tree and runs it, and then uses the static library as an installed package.
# Usage: check.sh BUILD_TREE JOBS
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd) tree=$1
example=$here/../../../examples/c/saxpy.c
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The program compiles in a worker, or else says that it could not.
compiles_in_a_worker() {
    HOTKERN_CACHE=off HOTKERN_WORKERS=always HOTKERN_LOG=info "$1" 2>&1 | tee "$work/output"
    grep -q '^0 wrong' "$work/output"
    if grep 'without workers' "$work/output" || readelf -d "$1" | grep libhotkern; then exit 1; fi
}

cmake -S "$here" -B "$tree" -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" --log-level=WARNING
cmake --build "$tree" -j "$2" -- --silent --keep-going
compiles_in_a_worker "$tree/saxpy"

cmake --install "$tree" --prefix "$work/prefix" >/dev/null
cat >"$work/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.22)
project(outside C)
find_package(hotkern REQUIRED)
add_executable(saxpy "$example")
target_link_libraries(saxpy hotkern::hotkern)
hotkern_copy_worker(saxpy)
END
cmake -S "$work" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" --log-level=WARNING
cmake --build "$work/build" -- --silent
compiles_in_a_worker "$work/build/saxpy"

# shellcheck disable=SC2046
cc "$example" -o "$work/prefix/bin/saxpy" $(pkg-config --cflags --libs "$work"/prefix/lib*/pkgconfig/hotkern.pc)
compiles_in_a_worker "$work/prefix/bin/saxpy"
