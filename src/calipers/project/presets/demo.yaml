# Every stage, small enough for a few minutes on two cores. Each key replaces that setting of the defaults.
tumour.phantoms.patients: 36
tumour.phantoms.size: 64
tumour.split.train: 0.58
tumour.split.validation: 0.25
tumour.split.test: 0.17
tumour.split.folds: 0
tumour.prepare.size: 48
tumour.prepare.field_mm: 192
tumour.prepare.per_volume: null
tumour.prepare.total: 432
tumour.augment.copies: 2
tumour.training.filters: 8
tumour.training.levels: 3
tumour.training.epochs: 8
tumour.training.batch: 8
tumour.training.learning_rate: 0.01
tumour.training.schedule: linear
tumour.networks:
  bayesian: {}
  central_attention: {attention: central}
  deterministic: {bayesian: none}
  dropout: {bayesian: none, dropout: 0.5}
  ensemble: {bayesian: none, members: 2}
tumour.prediction.draws: 10
tumour.studies.draws.counts: [5, 10, 20, 30]
tumour.studies.draws.repeats: 3
tumour.studies.degradation.ladders.blur: [2.6, 4.4]
tumour.studies.degradation.ladders.rayleigh: [0.1, 0.3]
tumour.studies.degradation.ladders.rician: [0.1, 0.3]
tumour.studies.degradation.ladders.brightness: [25, 50]
tumour.studies.degradation.slice_step: 2

cells.phantoms.patients: 24
cells.phantoms.size: 288
cells.augment.copies: 2
cells.augment.share: 0.5
cells.split.train: 0.5
cells.split.validation: 0.375
cells.split.test: 0.125
cells.split.folds: 0
cells.training.filters: 8
cells.training.levels: 3
cells.training.epochs: 6
cells.training.crop: 64
cells.training.learning_rate: 0.01
cells.training.schedule: linear
cells.arm_training.filters: 16
cells.arm_training.epochs: 100
cells.arm_training.learning_rate: 0.003
cells.arm_training.schedule: linear
cells.prediction.draws: 5

lesions.phantoms.patients: 28
lesions.phantoms.size: 64
lesions.split.train: 0.57
lesions.split.validation: 0.32
lesions.split.test: 0.11
lesions.split.folds: 0
lesions.prepare.size: 64
lesions.prepare.field_mm: 200
lesions.augment.copies: 1
lesions.augment.share: 0.5
lesions.training.filters: 8
lesions.training.levels: 2
lesions.training.epochs: 20
lesions.training.batch: 8
lesions.training.learning_rate: 0.01
lesions.training.schedule: linear
lesions.arm_training.filters: 16
lesions.arm_training.epochs: 30
lesions.arm_training.learning_rate: 0.003
lesions.arm_training.schedule: linear
