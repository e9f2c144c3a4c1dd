#!/bin/bash
# Runs one shard of `ifcert batch` in each task of a Slurm job array. See batch.md.
#
#   job=$(sbatch --parsable --array=1-16 batch.sbatch RESULTS PATH... [FLAG...])
#   sbatch --dependency="afterany:$job" --wrap 'ifcert batch --merge RESULTS -o all.jsonl --summary index.html'
#
# RESULTS is a folder that all nodes see. To finish some shards later, name the whole number:
#
#   SHARDS=16 sbatch --array=3,11 batch.sbatch RESULTS PATH... [FLAG...]
#
#SBATCH --job-name=ifcert
#SBATCH --requeue
set -euo pipefail

usage="usage: sbatch --array=1-N batch.sbatch RESULTS PATH... [FLAG...]"
results=${1:?$usage}
shift
shard=${SLURM_ARRAY_TASK_ID:?$usage}
shards=${SHARDS:-$SLURM_ARRAY_TASK_MAX}

mkdir -p -- "$results"
status=0
"${IFCERT:-ifcert}" batch "$@" --shard "$shard/$shards" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
    --resume --output "$results/shard-$shard-of-$shards.jsonl" || status=$?

# A violated or undecided model is a result and no failure of the job: the merge gives the verdict.
case $status in
    1 | 3) exit 0 ;;
    *) exit "$status" ;;
esac
