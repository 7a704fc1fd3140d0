#!/bin/bash
# Checkpoints of ranks whose hosts do not see the same files: usage: ranks_test.sh STIGMO CACHE_LIBRARY MPIEXEC
set -euo pipefail
stigmo=$1 library=$2 mpiexec=$3
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cp -r "$(dirname "$0")/data/0.1.0/run/." "$scratch"
cd "$scratch"
mkdir mounted stale
export STIGMO_DEVICES=cpu INCOHERENT_FOLDER=$scratch/mounted
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0

on_hosts() { "$mpiexec" -n "$1" env LD_PRELOAD="$library" "$stigmo" run model.toml --split "${@:2}"; }
check() { echo "$*"; }
ends_as_unbroken() { grep -x 'digest a3cd6ca3d71493ea' >/dev/null; }

check "hosts with a page cache each write a checkpoint that resumes"
on_hosts 3 --set steps=20 --checkpoint mounted/state >/dev/null
"$stigmo" run model.toml --resume mounted/state | ends_as_unbroken

check "it has the bytes that ranks of release 0.1.0 wrote on one host, and theirs resumes on other ranks"
on_hosts 3 --set steps=10 --checkpoint mounted/early >/dev/null
cmp mounted/early ranks.ckpt
on_hosts 2 --resume mounted/early --out mounted/out | ends_as_unbroken
cmp mounted/out/stats.csv unbroken_stats.csv

check "a checkpoint that the file system loses a page of does not replace the last"
cp mounted/state last
if INCOHERENT_LOSES_PAGE=1 on_hosts 2 --resume mounted/state --checkpoint mounted/state 2>errors; then exit 1; fi
grep -q 'cannot write mounted/state: the file system returns other bytes' errors
cmp mounted/state last
test ! -e mounted/.state.partial

check "a host that still sees an earlier checkpoint, or none, resumes the one that rank 0 sees"
cp ranks.ckpt stale/last
resume=("$stigmo" run "$scratch/model.toml" --split --resume last)
"$mpiexec" -n 1 "${resume[@]}" : -n 1 env -C stale "${resume[@]}" : -n 1 env -C mounted "${resume[@]}" | ends_as_unbroken

check "states that ranks append resume with all statistics, and an append that is lost leaves the one before"
growing=(--set output.every=1 --set agents.foragers.birth_wealth=1000)
"$stigmo" run model.toml "${growing[@]}" --set steps=100 --out whole >/dev/null
# Only a file that has been appended to reaches this page.
if INCOHERENT_LOSES_PAGE=3 on_hosts 2 "${growing[@]}" --set steps=100 --checkpoint mounted/long --checkpoint-every 3 2>errors; then exit 1; fi
grep -q 'returns other bytes' errors
test "$(grep -ao STIGMO mounted/long | wc -l)" -gt 1
on_hosts 3 "${growing[@]}" --set steps=100 --resume mounted/long --out mounted/out >/dev/null
diff -r whole mounted/out
