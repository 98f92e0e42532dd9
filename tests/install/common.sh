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

# expect_failure TEXT COMMAND...
expect_failure() {
  local output
  output=$(ulimit -c 0 && "${@:2}" 2>&1) && fail "${*:2} succeeded"
  [[ $output == *"$1"* ]] || fail "'$1' is not in:"$'\n'"$output"
}

# cmake_project SOURCE FOLDER [CMAKE OPTION]...
cmake_project() {
  quietly cmake -G Ninja -S "$1" -B "$2" "${@:3}"
  quietly cmake --build "$2" -- -k 0
}

# with_pkg_config PREFIX OUTPUT COMPILER [ARGUMENT]...: with -static, it asks for the static library.
with_pkg_config() {
  local flags options=(--cflags --libs)
  [[ " $* " != *" -static "* ]] || options+=(--static)
  read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$(find "$1" -name jackdaw.pc)") pkg-config "${options[@]}" jackdaw)
  quietly "${@:3}" -Wall -Wextra -Werror -O1 -o "$2" "${flags[@]}"
}

# declared_calls INCLUDE_FOLDER
declared_calls() { cat "$1"/jackdaw/{,internal/}*.h | grep -oP '^JD_(INLINE_)?API .*?\Kjd_\w+(?=\()' | sort; }

launcher=() # what runs a program that was built for another machine

expect_smallest_c() { expect 500000500000 "${launcher[@]}" "$1"; }

# expect_example OUTPUT PROGRAM [STRESS]: as it is, and under stress.
expect_example() {
  expect "$1" "${launcher[@]}" "$2"
  expect "$1" env JACKDAW_GC="${JACKDAW_GC-},stress=${3-1},verify=on" "${launcher[@]}" "$2"
}

# FOLDER has the programs.
expect_first_examples_run() {
  expect_smallest_c "$1/smallest-c"
  expect 524287 "${launcher[@]}" "$1/smallest-cpp"
  expect_example $'1500 shared nil\n<file> shared nil\nsymbols alive: 1\nfiles open: 1' "$1/stack-machine" 7
}

expect_examples_run() {
  expect_first_examples_run "$1"
  expect_example $'local: in a local\nfiber: on a fiber' "$1/conservative"
  expect_example $'after 34 comes 55\nbytes left: 0\nthe fiber kept 42' "$1/coroutines"
  expect_example $'nil\nfirst' "$1/intern-table"
  expect_example '42, at offset 0 of a page' "$1/layouts"
  expect_example 5050 "$1/stack-maps"
  expect_example 7 "$1/foreign-caller"
  for step in 0 1 2 3; do expect_example 499500 "$1/porting-$step" 7; done
  quietly "${launcher[@]}" "$1/mistakes"
  expect_failure 'a stale reference' "${launcher[@]}" "$1/mistakes" stale-store
  expect_failure 'a read through a stale reference' "${launcher[@]}" "$1/mistakes" stale-read
  expect_failure 'without the write barrier' "${launcher[@]}" "$1/mistakes" missing-barrier
}

# Every link of the pages in FOLDER leads to a file, and to a heading if it names one.
expect_links_work() {
  local page link file
  for page in "$1"/*.md; do
    while read -r link; do
      file=${link%%#*}
      file=$1/${file:-${page##*/}}
      [[ -e $file ]] || fail "$page links to $link, which is missing"
      [[ $link != *'#'* ]] ||
        sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}' "$file" | grep -xF "${link#*#}" >/dev/null ||
        fail "$page links to $link, which has no such heading"
    done < <(sed -E '/^\x60{3}/,/^\x60{3}/d; s/\x60[^\x60]*\x60//g' "$page" | grep -oP '\]\((?!https?:)\K[^) ]+(?=\))')
  done
}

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
