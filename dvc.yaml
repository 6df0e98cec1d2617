# The pipeline's one graph: `dvc repro` runs it, and the Snakefile makes a rule of each stage.
# `meta` is for Snakemake. An output with no ending is a folder.
# A stage depends on the code that it imports, which a test checks. In a project folder, src/calipers is a
# link to the installed package.

stages:
  # DVC runs stages in this order where it can, so every check of the input comes before any training.
  settings:
    cmd: python -m calipers.stages settings
    deps: [params.yaml]
    outs:
      - work/settings.txt: {cache: false}
    meta: {checks_input: true}

  source:
    foreach: ${tasks}
    do:
      cmd: python -m calipers.stages source ${item}
      params: ["${item}.data", "${item}.phantoms", "${item}.split.file", tumour.sequences]
      deps:
        - src/calipers/stages/source.py
        - src/calipers/stages/common/job.py
        - src/calipers/datasets
        - src/calipers/imaging
        - src/calipers/settings
      outs:
        # `persist` keeps these links out of DVC's run cache, which would bring them back as stale copies.
        - work/${item}/source/given: {cache: false, persist: true}
        - work/${item}/source/split.csv: {cache: false, persist: true}
      meta: {checks_input: true}

  cases:
    foreach: ${tasks}
    do:
      cmd: python -m calipers.stages cases ${item}
      params: ["${item}.data", "${item}.prepare", "${item}.split.seed", tumour.sequences]
      deps:
        - work/${item}/source/data
        - work/${item}/source/listed
        - work/${item}/source/given
        - src/calipers/stages/cases.py
        - src/calipers/calibration/familiarity.py
        - src/calipers/stages/common/job.py
        - src/calipers/stages/common/tables.py
        - src/calipers/spreadsheet.py
        - src/calipers/datasets
        - src/calipers/imaging
        - src/calipers/settings
      outs:
        - work/${item}/cases: {push: false}
      meta: {checks_input: true, threads: "${threads}"}

  split:
    foreach: ${tasks}
    do:
      cmd: python -m calipers.stages split ${item}
      params: ["${item}.split"]
      deps:
        - work/${item}/cases/planes.csv
        - work/${item}/source/split.csv
        - src/calipers/stages/split.py
        - src/calipers/stages/common/job.py
        - src/calipers/stages/common/tables.py
        - src/calipers/spreadsheet.py
        - src/calipers/datasets/splits.py
        - src/calipers/datasets/tables.py
        - src/calipers/settings
      outs:
        - work/${item}/split: {push: false}
      meta: {checks_input: true}

  augment:
    foreach: ${tasks}
    do:
      cmd: python -m calipers.stages augment ${item}
      params: [seed, "${item}.augment.copies"]
      deps:
        - work/${item}/cases
        - work/${item}/split
        - src/calipers/stages/augment.py
        - src/calipers/stages/common/job.py
        - src/calipers/stages/common/tables.py
        - src/calipers/spreadsheet.py
        - src/calipers/augmentation
        - src/calipers/datasets/store.py
        - src/calipers/imaging/instances.py
        - src/calipers/settings
      outs:
        - work/${item}/planes: {push: false}
      meta: {threads: "${threads}"}

  train_tumour:
    foreach: ${tumour.networks}
    do:
      cmd: python -m calipers.stages train tumour ${key}
      params: [seed, tumour.augment.share, tumour.training, "tumour.networks.${key}"]
      deps:
        - work/tumour/planes
        - src/calipers/stages/train.py
        - src/calipers/stages/common/job.py
        - src/calipers/stages/common/tables.py
        - src/calipers/spreadsheet.py
        - src/calipers/stages/common/compute.py
        - src/calipers/stages/common/trainings.py
        - src/calipers/stages/common/workers.py
        - src/calipers/bundles/trained.py
        - src/calipers/networks
        - src/calipers/settings
        - src/calipers/training
        - src/calipers/imaging/intensity.py
        - src/calipers/imaging/scans.py
        - src/calipers/imaging/darkness.py
        - src/calipers/imaging/tiling.py
        - src/calipers/datasets/store.py
        - src/calipers/imaging/instances.py
      outs:
        - work/tumour/networks/${key}
        - results/plots/tumour/curves/${key}.csv
      meta: &training {gpu: 1, threads: "${threads}"}

  train_cells:
    foreach: ${cells.networks}
    do:
      cmd: python -m calipers.stages train cells ${key}
      params: [seed, cells.augment.share, cells.training, "cells.networks.${key}"]
      deps:
        - work/cells/planes
        - src/calipers/stages/train.py
        - src/calipers/stages/common/job.py
        - src/calipers/stages/common/tables.py
        - src/calipers/spreadsheet.py
        - src/calipers/stages/common/compute.py
        - src/calipers/stages/common/trainings.py
        - src/calipers/stages/common/workers.py
        - src/calipers/bundles/trained.py
        - src/calipers/networks
        - src/calipers/settings
        - src/calipers/training
        - src/calipers/imaging/intensity.py
        - src/calipers/imaging/scans.py
        - src/calipers/imaging/darkness.py
        - src/calipers/imaging/tiling.py
        - src/calipers/datasets/store.py
        - src/calipers/imaging/instances.py
      outs:
        - work/cells/networks/${key}
        - results/plots/cells/curves/${key}.csv
      meta: *training

  train_lesions:
    foreach: ${lesions.networks}
    do:
      cmd: python -m calipers.stages train lesions ${key}
      params: [seed, lesions.augment.share, lesions.training, "lesions.networks.${key}"]
      deps:
        - work/lesions/planes
        - src/calipers/stages/train.py
        - src/calipers/stages/common/job.py
        - src/calipers/stages/common/tables.py
        - src/calipers/spreadsheet.py
        - src/calipers/stages/common/compute.py
        - src/calipers/stages/common/trainings.py
        - src/calipers/stages/common/workers.py
        - src/calipers/bundles/trained.py
        - src/calipers/networks
        - src/calipers/settings
        - src/calipers/training
        - src/calipers/imaging/intensity.py
        - src/calipers/imaging/scans.py
        - src/calipers/imaging/darkness.py
        - src/calipers/imaging/tiling.py
        - src/calipers/datasets/store.py
        - src/calipers/imaging/instances.py
      outs:
        - work/lesions/networks/${key}
        - results/plots/lesions/curves/${key}.csv
      meta: *training

  arm_cells:
    foreach: ${cells.arms}
    do:
      cmd: python -m calipers.stages arm cells ${key}
      params: [seed, cells.augment.share, cells.arm_training, "cells.arms.${key}"]
      deps:
        - work/cells/planes
        - work/cells/networks/${item.backbone}
        - src/calipers/stages/arm.py
        - src/calipers/stages/common/job.py
        - src/calipers/stages/common/tables.py
        - src/calipers/spreadsheet.py
        - src/calipers/stages/common/compute.py
        - src/calipers/stages/common/trainings.py
        - src/calipers/stages/common/workers.py
        - src/calipers/bundles/trained.py
        - src/calipers/networks
        - src/calipers/settings
        - src/calipers/counting
        - src/calipers/training/loop.py
        - src/calipers/training/optimisers.py
        - src/calipers/training/checkpoint.py
        - src/calipers/calibration
        - src/calipers/metrics/failures.py
        - src/calipers/datasets/store.py
        - src/calipers/imaging/instances.py
        - src/calipers/imaging/tiling.py
      outs:
        - work/cells/networks/${key}
        - results/plots/cells/curves/${key}.csv
      meta: *training

  arm_lesions:
    foreach: ${lesions.arms}
    do:
      cmd: python -m calipers.stages arm lesions ${key}
      params: [seed, lesions.augment.share, lesions.arm_training, "lesions.arms.${key}"]
      deps:
        - work/lesions/planes
        - work/lesions/networks/${item.backbone}
        - src/calipers/stages/arm.py
        - src/calipers/stages/common/job.py
        - src/calipers/stages/common/tables.py
        - src/calipers/spreadsheet.py
        - src/calipers/stages/common/compute.py
        - src/calipers/stages/common/trainings.py
        - src/calipers/stages/common/workers.py
        - src/calipers/bundles/trained.py
        - src/calipers/networks
        - src/calipers/settings
        - src/calipers/counting
        - src/calipers/training/loop.py
        - src/calipers/training/optimisers.py
        - src/calipers/training/checkpoint.py
        - src/calipers/calibration
        - src/calipers/metrics/failures.py
        - src/calipers/datasets/store.py
        - src/calipers/imaging/instances.py
        - src/calipers/imaging/tiling.py
      outs:
        - work/lesions/networks/${key}
        - results/plots/lesions/curves/${key}.csv
      meta: *training

  calibrate:
    foreach: ${tasks}
    do:
      cmd: python -m calipers.stages calibrate ${item}
      params: [seed, "${item}.data", "${item}.prepare", "${item}.split", "${item}.prediction"]
      deps:
        - work/${item}/networks
        - work/${item}/split/train.csv
        - work/${item}/split/validation.csv
        - src/calipers/stages/calibrate.py
        - src/calipers/stages/common
        - src/calipers/spreadsheet.py
        - src/calipers/evaluation
        - src/calipers/segmentation
        - src/calipers/counting
        - src/calipers/datasets
        - src/calipers/bundles
        - src/calipers/imaging
        - src/calipers/networks
        - src/calipers/calibration
        - src/calipers/metrics
        - src/calipers/settings
      outs:
        - work/${item}/calibration.json
        - results/tables/${item}/validation
        # The last good model stays until the next is whole.
        - models/${item}: {persist: true}
      meta: *training

  validate:
    foreach: ${tasks}
    do:
      cmd: python -m calipers.stages evaluate ${item} validation
      params: ["${item}.data", "${item}.prediction.default"]
      deps:
        - work/${item}/calibration.json
        - results/tables/${item}/validation
        - src/calipers/stages/evaluate.py
        - src/calipers/stages/common
        - src/calipers/spreadsheet.py
        - src/calipers/calibration
        - src/calipers/metrics
        - src/calipers/settings
      outs:
        - results/plots/${item}/validation
      metrics:
        - metrics/${item}-validation.json: {cache: false}

  measure:
    foreach: ${tasks}
    do:
      cmd: python -m calipers.stages measure ${item}
      params: ["${item}.split", "${item}.prediction"]
      deps:
        - work/${item}/networks
        - work/${item}/calibration.json
        - work/${item}/split/test.csv
        - src/calipers/stages/measure.py
        - src/calipers/stages/common
        - src/calipers/spreadsheet.py
        - src/calipers/evaluation
        - src/calipers/segmentation
        - src/calipers/counting
        - src/calipers/datasets
        - src/calipers/bundles
        - src/calipers/imaging
        - src/calipers/networks
        - src/calipers/calibration
        - src/calipers/metrics
        - src/calipers/settings
      outs:
        - results/tables/${item}/test
      meta: *training

  test:
    foreach: ${tasks}
    do:
      cmd: python -m calipers.stages evaluate ${item} test
      params: ["${item}.data", "${item}.prediction.default"]
      deps:
        - work/${item}/calibration.json
        - results/tables/${item}/test
        - src/calipers/stages/evaluate.py
        - src/calipers/stages/common
        - src/calipers/spreadsheet.py
        - src/calipers/calibration
        - src/calipers/metrics
        - src/calipers/settings
      outs:
        - results/plots/${item}/test
      metrics:
        - metrics/${item}.json: {cache: false}

  study:
    foreach: ${tumour.studies}
    do:
      cmd: python -m calipers.stages study tumour ${key}
      params: [seed, tumour.data, tumour.prepare, tumour.prediction, "tumour.studies.${key}"]
      deps:
        - work/tumour/networks/${tumour.prediction.default}
        - work/tumour/split
        - src/calipers/stages/study.py
        - src/calipers/stages/common
        - src/calipers/spreadsheet.py
        - src/calipers/segmentation
        - src/calipers/datasets
        - src/calipers/bundles
        - src/calipers/imaging
        - src/calipers/networks
        - src/calipers/calibration
        - src/calipers/metrics
        - src/calipers/settings
      outs:
        - results/tables/tumour/${key}
        - results/plots/tumour/${key}
      metrics:
        - metrics/tumour-${key}.json: {cache: false}
      meta: *training

  report:
    cmd: python -m calipers.stages report
    params: [tasks, tumour, cells, lesions]
    deps:
      - metrics
      - results/plots
      - results/tables
      - src/calipers/stages/report.py
      - src/calipers/stages/common/job.py
      - src/calipers/stages/common/tables.py
      - src/calipers/spreadsheet.py
      - src/calipers/report
      - src/calipers/metrics
      - src/calipers/settings
    outs:
      - results/report.html
      - results/figures

plots:
  - results/plots/tumour/curves: {x: epoch, y: [loss, validation_loss]}
  - results/plots/tumour/validation/intervals: {x: position, y: [truth, lower_conformal, upper_conformal]}
  - results/plots/tumour/test/intervals: {x: position, y: [truth, lower_conformal, upper_conformal]}
  - results/plots/cells/curves: {x: epoch, y: [loss, validation_loss]}
  - results/plots/cells/validation/intervals: {x: position, y: [truth, lower_conformal, upper_conformal]}
  - results/plots/cells/test/intervals: {x: position, y: [truth, lower_conformal, upper_conformal]}
  - results/plots/lesions/curves: {x: epoch, y: [loss, validation_loss]}
  - results/plots/lesions/validation/intervals: {x: position, y: [truth, lower_conformal, upper_conformal]}
  - results/plots/lesions/test/intervals: {x: position, y: [truth, lower_conformal, upper_conformal]}
  - results/plots/tumour/validation/reliability: {x: probability, y: observed, template: scatter}
  - results/plots/tumour/validation/risk: {x: coverage, y: [doubt, mean_uncertainty, oracle]}
  - results/plots/tumour/test/reliability: {x: probability, y: observed, template: scatter}
  - results/plots/tumour/test/risk: {x: coverage, y: [doubt, mean_uncertainty, oracle]}
  - results/plots/tumour/posterior: {x: layer, y: [initial, p5, median, p95]}
  - results/plots/tumour/draws: {x: draws, y: [aleatoric, epistemic]}
  - results/plots/tumour/degradation: {x: severity, y: [aleatoric_change, epistemic_change, total_change]}
