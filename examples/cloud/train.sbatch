#!/bin/bash
# From the root of a built clone that all nodes see: sbatch examples/cloud/train.sbatch [arguments of train.py]
# This file has not been run under Slurm: see docs/cloud.md.
#SBATCH --job-name=ascus
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --signal=TERM@120
#SBATCH --requeue
set -euo pipefail

ranks_per_node=2
first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
ASCUS_JOB_TOKEN=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
export ASCUS_JOB_TOKEN

# Each node's msrun starts its own ranks. Submitting the job again goes on from the checkpoint.
srun bash -c 'exec .venv/bin/msrun --node_rank="$SLURM_NODEID" "$@"' msrun --join=True \
  --worker_num=$((SLURM_JOB_NUM_NODES * ranks_per_node)) --local_worker_num=$ranks_per_node \
  --master_addr="$first" --master_port=$((20000 + SLURM_JOB_ID % 10000)) --log_dir="output/logs-$SLURM_JOB_ID" \
  examples/cloud/train.py "$@"
