#!/usr/bin/env bash
# The runs behind the figures in the docs: the papers' methods, at sizes that two cores can train.
# They train no folds, so the few validation cases calibrate them.
# Usage: benchmarks/real_data.sh RUN DATA SPLIT DIR
#   RUN    tumour, tumour-designs, tumour-by-slice, cells, cells-seeds or lesions
#   DATA   the data folder or CSV
#   SPLIT  a CSV of case,split, or null for a seeded split
#   DIR    the project folder to make. For cells-seeds, a finished cells run, which it extends
set -euo pipefail
run=$1 data=$2 split=$3 dir=$4
resources=(--cores all --resources gpu=1)

small_tumour=(
    tumour.prepare.field_mm=192 tumour.prepare.per_volume=null tumour.augment.copies=4
    tumour.training.filters=16 tumour.training.batch=16
    tumour.training.learning_rate=0.003 tumour.training.schedule=linear
)
# Two trainings of one thread each get through more than one of two threads.
designs=("${small_tumour[@]}" threads=1 tumour.prepare.size=64 tumour.training.epochs=12 'tumour.studies={}')

case $run in
tumour)
    settings=("${small_tumour[@]}" tumour.prepare.size=96 tumour.prepare.total=null tumour.training.epochs=8
        tumour.training.kl_weight=0.3 'tumour.networks={bayesian: {}}' tumour.studies.degradation.slice_step=5
        tumour.studies.draws.repeats=4 tumour.studies.draws.slice_step=16) ;;
tumour-designs)
    resources=(--cores all --resources gpu=2)
    settings=("${designs[@]}" 'tumour.networks={
        bayesian: {}, filters_16: {attention: none}, filters_32: {attention: none, filters: 32},
        central_attention: {attention: central}, batch_norm: {norm: batch}, fully_bayesian: {bayesian: all},
        blundell: {kl_schedule: blundell}, kl_weight_1: {kl_weight: 1}, deterministic: {bayesian: none},
        dropout: {bayesian: none, dropout: 0.5}, ensemble: {bayesian: none, members: 3}}') ;;
tumour-by-slice)
    settings=("${designs[@]}" 'tumour.networks={bayesian: {}}' tumour.split.by=slice) ;;
cells | cells-seeds)
    settings=(cells.augment.copies=16 cells.augment.share=0.5
        cells.training.filters=16 cells.training.levels=3 cells.training.crop=64 cells.training.batch=16
        cells.training.epochs=40 cells.training.learning_rate=0.003 cells.training.schedule=linear
        cells.networks.multitask.epochs=70 cells.arm_training.filters=32 cells.arm_training.epochs=20
        cells.arm_training.learning_rate=0.003 cells.arm_training.schedule=linear) ;;
lesions)
    settings=(threads=1 lesions.prepare.size=192 lesions.prepare.field_mm=192 lesions.augment.copies=2
        lesions.augment.share=0.5 lesions.training.filters=16 lesions.training.levels=3 lesions.training.crop=96
        lesions.training.epochs=6 lesions.training.learning_rate=0.003 lesions.training.schedule=linear
        lesions.arm_training.filters=32 lesions.arm_training.epochs=10
        lesions.arm_training.learning_rate=0.003 lesions.arm_training.schedule=linear) ;;
*)
    echo "unknown run '$run'; see the top of this script" >&2
    exit 2 ;;
esac

if [[ $run == cells-seeds ]]; then
    for loss in proposed quality_driven; do
        for seed in 1 2; do
            settings+=("cells.arms.${loss}_$seed={backbone: multitask, loss: $loss, seed: $seed}"
                "cells.prediction.methods.${loss}_$seed={network: ${loss}_$seed, interval: arm}")
        done
    done
    scratch=$(mktemp -d)
    calipers init "$scratch" --preset paper --cells "$data" --set "cells.split.file=$split" cells.split.folds=0 "${settings[@]}" >/dev/null
    cp "$scratch/params.yaml" "$dir"
    rm -r "$scratch"
else
    task=${run%%-*}
    calipers init "$dir" --preset paper "--$task" "$data" --set "$task.split.file=$split" "$task.split.folds=0" "${settings[@]}"
fi
cd "$dir"
time snakemake "${resources[@]}"
