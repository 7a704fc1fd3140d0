#!/bin/bash
# The command split over engines and ranks: usage: command_test.sh STIGMO MODELS MPIEXEC [SIMULATED DRIVER]
set -euo pipefail
stigmo=$1 models=$2 mpiexec=$3 driver=${4:-}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export STIGMO_DEVICES=cpu

on() { "$mpiexec" -n "$1" "$stigmo" "${@:2}"; }
check() { echo "$*"; }
digest() { grep '^digest'; }

check "ranks write the files that one engine writes, and print once"
model=("$models/foragers.toml" --set output.frames=3 --set agents.foragers.count=2000)
"$stigmo" run "${model[@]}" --set steps=40 --out whole | digest >expected
on 3 run "${model[@]}" --set steps=40 --split --out ranks | digest | cmp - expected
diff -r whole ranks

check "ranks write the chunks of a record that one engine writes, also when they resume it"
large=("$models/physarum.toml" --set 'world={width=1100, height=2000}' --set agents.mold.count=300000
  --set agents.mold.exclusive=false --set 'output={record_every=1}')
"$stigmo" run "${large[@]}" --set steps=2 --out one_writer >/dev/null
on 2 run "${large[@]}" --set steps=1 --split --out writers --checkpoint recorded >/dev/null
on 3 run "${large[@]}" --set steps=2 --split --out writers --resume recorded >/dev/null
diff -r one_writer/record.zarr writers/record.zarr

check "a checkpoint goes from ranks to engines to other ranks"
on 2 run "${model[@]}" --set steps=10 --split --checkpoint state >/dev/null
"$stigmo" run "${model[@]}" --set steps=25 --split --devices cpu,cpu,cpu --resume state --checkpoint state >/dev/null
on 3 run "${model[@]}" --set steps=40 --split --resume state | digest | cmp - expected

check "the room that a checkpoint needs is that of all ranks' agents"
"$stigmo" run "${model[@]}" --set agents.foragers.birth_wealth=2 --set steps=1 --checkpoint full >/dev/null
if on 3 run "${model[@]}" --set agents.foragers.birth_wealth=2 --set agents.foragers.room=2000 --split --resume full 2>errors; then exit 1; fi
grep -q 'has room for 2000 agents' errors

check "a sweep on ranks has the rows of a sweep on one engine, also when resumed"
sweep=(sweep "$models/ants.toml" --set steps=20 --set output.measures=agents.ants.heading.mean --vary agents.ants.wiggle=10,20,30)
"$stigmo" "${sweep[@]}" --replicates 4 --out alone >/dev/null
"$stigmo" "${sweep[@]}" --replicates 1 --out together >/dev/null
on 2 "${sweep[@]}" --replicates 4 --out together --resume | grep -c '^12 of 12 runs' | grep -qx 1
cmp <(sort alone/runs.csv) <(sort together/runs.csv)

check "a rank that fails alone ends the job with its message"
if "$mpiexec" -n 1 "$stigmo" run "${model[@]}" --split : -n 1 "$stigmo" run absent.toml --split 2>errors; then exit 1; fi
grep -q 'stigmo: rank 1: .*absent.toml' errors

check "ranks refuse a model that is not the same on all"
for command in "run --split" "sweep --out mixed"; do
  read -ra words <<<"$command"
  same=("$stigmo" "${words[@]}" "${model[@]}")
  if "$mpiexec" -n 1 "${same[@]}" : -n 1 "${same[@]}" --set seed=7 2>errors; then exit 1; fi
  grep -q 'rank 1 has another model than rank 0: seed is 7' errors
done

check "a warning about the model, and a wrong option, are printed once"
on 3 run "$models/maze.toml" --split --set steps=0 --set 'fields.scent.paint={cells=[[0,0]], value=1}' 2>errors >/dev/null
grep -c 'holds no open cell' errors | grep -qx 1
if on 3 run "${model[@]}" --splat 2>errors; then exit 1; fi
grep -c 'splat' errors | grep -qx 1

check "without a launcher MPI is not started, which these settings would make fail"
OMPI_MCA_pml=absent "$stigmo" run "${model[@]}" --set steps=40 --split --devices cpu,cpu | digest | cmp - expected

check "ranks refuse to run the same world side by side"
if on 2 run "${model[@]}" 2>errors; then exit 1; fi
grep -c 'only with --split' errors | grep -qx 1

check "ranks that cannot reach each other are refused before they write"
refused() {
  local status=0
  env "${@:2}" "$stigmo" run "${model[@]}" --split --out apart 2>errors || status=$?
  [[ $status == 2 && ! -e apart ]] && grep -q "one of 4 ranks.*$1" errors
}
# The variable of a launcher that this MPI does not answer to.
foreign=$("$mpiexec" --version | grep -qi hydra && echo OMPI_COMM_WORLD_SIZE || echo PMI_SIZE)
refused "launcher does not fit the MPI.*unset $foreign" "$foreign=4"
refused 'without an MPI plugin' SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0

check "one process within a step of Slurm runs"
export SLURM_STEP_NUM_TASKS=4
SLURM_PTY_PORT=1 "$stigmo" run "${model[@]}" --set steps=40 | digest | cmp - expected
on 1 run "${model[@]}" --set steps=40 | digest | cmp - expected
unset SLURM_STEP_NUM_TASKS

if [[ $driver ]]; then
  check "ranks share the GPUs that both see, and keep those of their own"
  export STIGMO_CUDA_DRIVER=$driver SIMULATED_CUDA_DEVICES=2 STIGMO_DEVICES=auto STIGMO_LOG=info
  small=("$stigmo" run "$models/maze.toml" --split --set steps=0)
  engines_started() {
    "$mpiexec" -n 1 "${small[@]}" : -n 1 env "$1" "${small[@]}" 2>&1 | grep -c 'started cuda'
  }
  [[ $(engines_started SIMULATED_CUDA_FIRST_UUID=0) == 2 ]]
  [[ $(engines_started SIMULATED_CUDA_FIRST_UUID=2) == 4 ]]
  [[ $(engines_started STIGMO_DEVICES=cpu) == 2 ]]
fi
