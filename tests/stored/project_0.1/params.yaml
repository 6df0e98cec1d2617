# Every setting of the pipeline. A changed one reruns the stages that depend on it.

tasks: [cells]                   # To turn one off, take it out and empty its networks, and its arms or studies
seed: 0  # Of augmentation, training and the draws
threads: 1  # The most that one stage uses

# Tumour volume from FLAIR scans, with the Bayesian Attention U-Net.
tumour:
  networks: {}
  studies: {}
cells:
  data: null  # A folder, a CSV of image,mask,group, or null for phantoms
  phantoms: {patients: 4, size: 128}
  prepare:
    size: 64   # Pixels across a tile; a multiple of 16
  split:
    file: null  # A CSV of case,split, in place of the shares below
    train: 0.5
    validation: 0.25
    test: 0.25
    seed: 0
  augment:
    copies: 2
    share: 0.5
  training:  # Takes every key of tumour.training
    filters: 8
    levels: 2
    norm: batch
    epochs: 4
    batch: 8
    crop: 64
    learning_rate: 0.01
    schedule: plateau
    patience: 20
    dice_weight: 0
  networks: {segmentation: {heads: 2}} # outputs: segmentation, distance or density. heads: the M of M-heads
  arm_training:  # Shared by the arms; a row overrides any of these, or sets its own seed
    filters: 16
    confidences: [0.9]  # The proposed loss takes several, such as [0.5, 0.8, 0.9, 0.95]
    sides: both  # Or lower or upper, for a one-sided bound
    corrects_count: true  # False keeps the backbone's count, and learns only the bounds
    coverage_weight: 30  # The paper's lambda
    sharpness: 2  # Its xi, in 1/counts
    count_weight: 0.001  # Of the count's squared error
    epochs: 100
    batch: 64
    learning_rate: 0.003
    schedule: linear
    patience: 10
  arms: {} # Each is trained on its frozen backbone
  prediction:
    default: heads     # The method saved in models/cells
    confidence: 0.9
    draws: 5
    methods: {heads: {network: segmentation, sampler: heads}} # sampler: none, thresholds, heads or draws. interval: percentiles, percentage or arm

# Lesion counts from FLAIR scans: the two lesion rows of that table. The keys are those above.
lesions:
  networks: {}
  arms: {}
