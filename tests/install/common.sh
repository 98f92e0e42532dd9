#!/usr/bin/env bash
# What the checks of this folder share. It gives $source, and a $scratch folder that goes away at the end.
set -euo pipefail

source=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset LD_LIBRARY_PATH JACKDAW_GC JACKDAW_PATH

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  "$@" >"$scratch/output" 2>&1 || fail "$*"$'\n'"$(<"$scratch/output")"
}

# expect OUTPUT COMMAND...
expect() {
  local output
  output=$("${@:2}") || fail "${*:2} exited with $?"
  [[ $output == "$1" ]] || fail "${*:2} printed '$output', not '$1'"
}

# cmake_project SOURCE FOLDER [CMAKE OPTION]...
cmake_project() {
  quietly cmake -G Ninja -S "$1" -B "$2" "${@:3}"
  quietly cmake --build "$2" -- -k 0
}

# with_pkg_config PREFIX OUTPUT COMPILER [ARGUMENT]...
with_pkg_config() {
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$(find "$1" -name jackdaw.pc)") pkg-config --cflags --libs jackdaw)
  quietly "${@:3}" -Wall -Wextra -Werror -O1 -o "$2" "${flags[@]}"
}

expect_smallest_c() { expect 500000500000 "$1"; }

# The programs under PREFIX run, and on the library that lies there. BUILD says which there must be.
expect_programs_run() {
  local build=$1 prefix=$2
  if grep -qx 'JACKDAW_BUILD_VM:BOOL=ON' "$build/CMakeCache.txt"; then
    ldd "$prefix/bin/jackdaw" | grep -F "libjackdaw.so.1 => $prefix/" >/dev/null || fail "jackdaw uses another library"
    cp "$source/workloads/gcbench.scm" "$scratch"
    quietly env -C "$scratch" "$prefix/bin/jackdaw" gcbench.scm
  fi
  if grep -qx 'JACKDAW_BUILD_BENCH:BOOL=ON' "$build/CMakeCache.txt"; then
    quietly "$prefix/bin/jackdaw-bench" --help
  fi
  with_pkg_config "$prefix" "$scratch/smallest-c" cc -std=c99 -pedantic "$source/examples/smallest.c"
  expect_smallest_c "$scratch/smallest-c"
}
