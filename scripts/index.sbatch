#!/usr/bin/env bash
# Build a bank on Slurm, as four chained jobs. Every node needs sentsift, the inputs and BANK under the same paths.
#
#   sbatch scripts/index.sbatch RANKS INPUT... --out BANK [OPTION...]                    submits all four
#   sbatch --array=3,17 scripts/index.sbatch encode RANKS INPUT... --out BANK [OPTION...]    repeats some ranks of one
#
#SBATCH --job-name=sentsift
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --output=sentsift-%x-%j.log
set -euo pipefail

case ${1:-} in
stage | encode) exec sentsift index --step "$1" --rank "$SLURM_ARRAY_TASK_ID" --world-size "$2" "${@:3}" ;;
plan | commit) exec sentsift index --step "$1" --world-size "$2" "${@:3}" ;;
"" | 0* | *[!0-9]*) echo "Usage: sbatch $0 RANKS INPUT... --out BANK [OPTION...]" >&2 && exit 2 ;;
esac

command=("$@")
ranks="--array=0-$(($1 - 1))"

# The four jobs get what this one was granted. For a time limit, export SBATCH_TIMELIMIT.
granted=(
    ${SLURM_JOB_ACCOUNT:+"--account=$SLURM_JOB_ACCOUNT"} ${SLURM_JOB_PARTITION:+"--partition=$SLURM_JOB_PARTITION"}
    ${SLURM_JOB_QOS:+"--qos=$SLURM_JOB_QOS"} ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"}
    ${SLURM_MEM_PER_NODE:+"--mem=$SLURM_MEM_PER_NODE"} --kill-on-invalid-dep=yes
)

submit() {
    sbatch --parsable --job-name="$1" "${granted[@]}" "${@:2}" "$0" "$1" "${command[@]}" | cut -d ';' -f 1
}

# The step after an array runs even if a rank failed, since it is what names that rank.
stage=$(submit stage "$ranks")
plan=$(submit plan --dependency="afterany:$stage")
encode=$(submit encode "$ranks" --dependency="afterok:$plan")
commit=$(submit commit --dependency="afterany:$encode")
echo "Submitted stage as job $stage, plan as $plan, encode as $encode and commit as $commit."
