# Whatever works. `calipers init` then fits it to the data and the hardware (project/planning.py).
tumour.prepare.size: 96
tumour.prepare.field_mm: 192
tumour.prepare.per_volume: null
tumour.prepare.total: 24000
tumour.prepare.spread: quartiles
tumour.prepare.views: all
tumour.prepare.neighbours: [1, 2, 4]
tumour.split.folds: 4
tumour.split.ensemble: true
tumour.augment.copies: 0
tumour.training.filters: 16
tumour.training.decoder: light
tumour.training.norm: batch
tumour.training.epochs: 50
tumour.training.epoch_steps: 100
tumour.training.batch: 16
tumour.training.crop: 64
tumour.training.jitter: 1
tumour.training.object_share: 0.4
tumour.training.faint_share: 0.5
tumour.training.optimiser: muon
tumour.training.learning_rate: 0.004
tumour.training.spread_learning_rate: 0.004
tumour.training.schedule: one_cycle
tumour.training.dice_weight: 1
tumour.training.plane_dice_weight: 1
tumour.networks:
  bayesian: {}
tumour.prediction.draws: 2
tumour.prediction.flips: 2
tumour.prediction.mask.threshold: 0.4
tumour.prediction.mask.speck_share: 0.1
tumour.studies: {}

cells.prepare.finds_levels: true
cells.split.folds: 8
cells.split.ensemble: true
cells.augment.copies: 0
cells.training.filters: 32
cells.training.patch: 2
cells.training.levels: 2
cells.training.decoder: light
cells.training.epochs: 20
cells.training.epoch_steps: 100
cells.training.batch: 16
cells.training.crop: 64
cells.training.jitter: 1.2
cells.training.dye_jitter: 0.35
cells.training.object_share: 0.7
cells.training.optimiser: muon
cells.training.learning_rate: 0.004
cells.training.schedule: one_cycle
cells.networks:
  centres: {outputs: [segmentation, centre]}
cells.arms: {}
cells.prediction.default: centres
cells.prediction.flips: 4
cells.prediction.deal_flips: true
cells.prediction.matches_colours: true
cells.prediction.matches_scale: true
cells.prediction.methods:
  centres: {network: centres, sampler: thresholds, readout: centre}

lesions.prepare.size: 192
lesions.prepare.field_mm: 192
lesions.prepare.total: 12000
lesions.prepare.spread: quartiles
lesions.prepare.neighbours: [1, 2]
lesions.split.folds: 4
lesions.split.ensemble: true
lesions.augment.copies: 0
lesions.training.filters: 16
lesions.training.levels: 3
lesions.training.decoder: light
lesions.training.epochs: 50
lesions.training.epoch_steps: 100
lesions.training.crop: 64
lesions.training.jitter: 1
lesions.training.object_share: 0.6
lesions.training.optimiser: muon
lesions.training.learning_rate: 0.004
lesions.training.schedule: one_cycle
lesions.training.dice_weight: 1
lesions.networks:
  segmentation: {}
lesions.arms: {}
lesions.prediction.default: thresholds
lesions.prediction.flips: 2
lesions.prediction.deal_flips: true
lesions.prediction.drops_specks: true
lesions.prediction.methods:
  thresholds: {network: segmentation, sampler: thresholds}
