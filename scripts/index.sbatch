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

# What Slurm knows of this job, in a field of squeue. It has no variable for --gres or --constraint.
asked() {
    [[ -n ${SLURM_JOB_ID:-} ]] || return 0
    squeue --noheader --jobs="$SLURM_JOB_ID" --Format="$1:1000" | tr -d ' ' | grep -vxE 'N/A|\(null\)' || true
}

# Its releases write gpu:2, gres:gpu:2, gres/gpu:2 or gres/gpu=2.
gres=$(asked tres-per-node | sed -E 's#(^|,)gres[:/]#\1#g; s/=/:/g')
gpus=${SLURM_GPUS:-}
if [[ $gres != *gpu* && -z $gpus ]]; then
    gpus=${SLURM_GPUS_PER_NODE:-${SLURM_GPUS_ON_NODE:-}}
fi
constraint=$(asked feature)

# The four jobs get what this one was granted. For a time limit, export SBATCH_TIMELIMIT.
granted=(
    ${SLURM_JOB_ACCOUNT:+"--account=$SLURM_JOB_ACCOUNT"} ${SLURM_JOB_PARTITION:+"--partition=$SLURM_JOB_PARTITION"}
    ${SLURM_JOB_QOS:+"--qos=$SLURM_JOB_QOS"} ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"}
    ${SLURM_MEM_PER_NODE:+"--mem=$SLURM_MEM_PER_NODE"} ${SLURM_MEM_PER_CPU:+"--mem-per-cpu=$SLURM_MEM_PER_CPU"}
    ${SLURM_JOB_RESERVATION:+"--reservation=$SLURM_JOB_RESERVATION"} ${constraint:+"--constraint=$constraint"}
    ${gres:+"--gres=$gres"} ${gpus:+"--gpus=$gpus"} --kill-on-invalid-dep=yes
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
