#!/usr/bin/env bash
# What each ingredient of the best preset is worth: short trainings, each with one taken away, scored out of fold.
# Usage: benchmarks/ingredients.sh TASK DATA SPLIT DIR      (TASK is tumour or cells)
set -euo pipefail
task=$1 data=$2 split=$3 dir=$4

if [[ $task == tumour ]]; then
    figures='dice|volume_mae|spearman_doubt' method=bayesian
    changes=(prediction.mask.speck_share=0 prediction.mask.threshold=0.5 training.plane_dice_weight=0 training.jitter=0
        prepare.spread=sd 'prepare.neighbours=[]' prepare.views=axial training.optimiser=adam training.faint_share=0)
else
    figures='mae|width_conformal' method=centres
    changes=(prediction.flips=1 prediction.methods.centres.readout=segmentation training.jitter=0
        training.optimiser=adam training.object_share=0 training.dye_jitter=0)
fi

calipers init "$dir" "--$task" "$data" --set "$task.split.file=$split" "$task.split.folds=2" "$task.training.epochs=8"
cd "$dir"
dvc repro "validate@$task"
git add -A
git commit --quiet --message "All the ingredients"
for change in "${changes[@]}"; do
    git reset --quiet --hard
    dvc exp run --name "no-$(sed -E 's/=.*//; s/.*\.//' <<<"$change")" --set-param "$task.$change" "validate@$task"
done
dvc exp show --md --drop '.*' --keep "Experiment|.*$method\.($figures)$"
