# Every setting of the pipeline. A changed one reruns the stages that depend on it.

tasks: [tumour, cells, lesions]  # To turn one off, take it out and empty its networks, and its arms or studies
seed: 0  # Of augmentation, training and the draws
threads: 8  # The most that one stage uses

# Tumour volume from FLAIR scans, with a Bayesian Attention U-Net.
tumour:
  data: null  # A folder, a CSV of image,mask,group, or null for phantoms
  sequences: [flair]  # Any of flair, t1, t1ce and t2, found by their file names
  phantoms:
    patients: 36
    size: 64  # Voxels across a slice
  prepare:
    size: 48   # Pixels across a plane; a multiple of 16
    field_mm: 192  # Millimetres across a plane, centred on the head
    per_volume: null # Sample from this many central slices of a scan; null for all
    total: 432   # Slices over all the scans; null for all. Evaluation uses every slice
    spread: sd  # What intensities are divided by; or quartiles, which a large tumour hardly moves
    views: axial  # Or all: coronal and sagittal planes too, whose predictions are averaged
    neighbours: []  # The planes this many steps to either side are extra channels, as [1, 2, 4]
  split:
    file: null  # A CSV of case,split, in place of the shares below
    by: patient  # Or slice, as the paper does, which leaks patients into the test part
    train: 0.58
    validation: 0.25
    test: 0.17
    seed: 0  # Of the split and of the sample of slices
    folds: 0  # Each is held out from one network, to calibrate on. With 0, the validation part calibrates
    ensemble: false  # True: the folds take in the validation part, and their networks are the model
  augment:
    copies: 2  # Augmented versions of each training plane, made beforehand with imgaug
    share: 0.8  # How often training picks an augmented version over the original
  training:  # Shared by the networks; a row overrides any of these
    filters: 8   # At the first level; doubled at each of the others
    levels: 3  # Poolings, 2 to 4
    patch: 1  # Or 2: the first level works on 2 x 2 patches, so a wider network costs the same
    decoder: full  # Or light: one convolution a level, and about three times as fast
    norm: group  # Or batch
    attention: bottleneck  # Where CBAM is: none, bottleneck or central
    bayesian: decoder  # Where Flipout is: none, decoder or all
    initial_spread: 0.1  # The posterior's first sd, as a share of the weights' own
    dropout: 0  # Rate of channel dropout in the central levels
    members: 1  # More than one is a deep ensemble
    epochs: 8   # How much to train
    epoch_steps: null  # Batches in an epoch; null for one pass over the planes
    batch: 8
    crop: null  # Train on random squares of this side; null for whole planes
    jitter: 0  # Strength of the augmentation of each batch as it is drawn; 1 is usual
    object_share: 0  # Of a batch, that is drawn from the planes that hold a tumour
    faint_share: 0  # Of a batch, whose tumours are made faint
    optimiser: adam  # Or muon, for the 3 x 3 kernels
    learning_rate: 0.01
    spread_learning_rate: 0.03  # For the posterior's sd, which is learned on a log scale
    schedule: linear   # Falls tenfold on a plateau and keeps the best epoch; or linear, to 0; or one_cycle, with a warm-up
    patience: 10  # Epochs of a plateau
    dice_weight: 0  # Of a soft Dice term beside the cross-entropy
    plane_dice_weight: 0  # Of the same for each plane with a tumour, which makes small ones count
    kl_weight: 0.1  # The paper's beta_0; 1 is the exact variational bound
    kl_schedule: uniform  # How an epoch's steps share the KL term; or blundell
  networks:  # Each row is trained, and scored as a method
    bayesian: {}
    central_attention: {attention: central}
    deterministic: {bayesian: none}
    dropout: {bayesian: none, dropout: 0.5}
    ensemble: {bayesian: none, members: 2}
  prediction:
    default: bayesian  # The method saved in models/tumour
    confidence: 0.9
    draws: 10  # T; in an ensemble of folds, for each fold
    flips: 1  # The draws are shared among 1, 2 or 4 mirror images
    mask:
      threshold: 0.5  # Of the mean probability
      speck_share: 0  # Pieces of the mask under this share of the largest are dropped
    missed_share: 0.1  # Of a tumour, that its outer mask may miss on average
  studies:  # Of the default method; remove one to skip it
    posterior: {}  # How far the weights' spread moved in training
    draws:  # On the validation part
      counts: [5, 10, 20, 30]
      repeats: 3  # Independent sets of draws at each count
      slice_step: 8  # Use every nth slice
    degradation:  # On the test part
      ladders:
        blur: [2.6, 4.4]            # Sigma, in pixels of the paper's 256 x 256 slice
        rayleigh: [0.1, 0.3]             # Sigma, with the scan's brightest voxel at 1
        rician: [0.1, 0.3]
        brightness: [25, 50]      # Levels of 255 taken away; contrast falls by 0.2 for each 50
      slice_step: 2

# Cell counts from micrographs. The paper preset has the eight cell rows of the counting paper's Table 1.
cells:
  data: null  # A folder, a CSV of image,mask,group, or null for phantoms
  phantoms:
    patients: 24
    size: 288  # Pixels across an image
  prepare:
    size: 256  # Pixels across a tile; a multiple of 16
    dot_radius: 5  # Where a mask has one pixel for each object, training sees discs of this radius
    finds_levels: false  # True: fluorescence loses its background, noise and hot pixels, and is brightened if dim
  split:
    file: null  # A CSV of case,split, in place of the shares below
    train: 0.5
    validation: 0.375
    test: 0.125
    seed: 0
    folds: 0
    ensemble: false
  augment:
    copies: 2
    share: 0.5
  training:  # Takes every key of tumour.training
    filters: 8
    levels: 3
    patch: 1
    decoder: full
    norm: batch
    epochs: 6    # How much to train
    epoch_steps: null
    batch: 8
    crop: 64
    jitter: 0
    dye_jitter: 0  # How far haematoxylin and eosin each vary in strength
    mixup: 0  # The most of another tile, and of its targets, that is blended into each
    object_share: 0
    optimiser: adam
    learning_rate: 0.01
    schedule: linear
    patience: 20
    dice_weight: 0
  networks:  # outputs: segmentation, distance, centre or density. heads: the M of M-heads
    segmentation: {outputs: [segmentation], dropout: 0.5}
    distance: {outputs: [distance], dropout: 0.5}
    multitask: {outputs: [segmentation, density], heads: 4}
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
  arms:  # Each is trained on its frozen backbone
    proposed: {backbone: multitask, loss: proposed}
    quality_driven: {backbone: multitask, loss: quality_driven}
  prediction:
    default: proposed  # The method saved in models/cells
    confidence: 0.9
    draws: 5
    flips: 1
    deal_flips: false  # True: an ensemble's folds share the flips out, so that each makes fewer passes
    matches_colours: false  # True: a stained image's white and hue are brought within those of the training images
    matches_scale: false  # True: an image of another magnification is resized. Needs a network with a centre output
    methods:  # sampler: none, thresholds, heads or draws. interval: percentiles, percentage or arm
      thresholds: {network: segmentation, sampler: thresholds, readout: segmentation}
      segmentation_heads: {network: multitask, sampler: heads, readout: segmentation}
      segmentation_dropout: {network: segmentation, sampler: draws, readout: segmentation}
      distance_dropout: {network: distance, sampler: draws, readout: distance}
      distance_percentage: {network: distance, sampler: draws, readout: distance, interval: percentage}
      density_heads: {network: multitask, sampler: heads, readout: density}
      quality_driven: {network: quality_driven, interval: arm}
      proposed: {network: proposed, interval: arm}

# Lesion counts from FLAIR scans, with the two lesion rows of that table in the paper preset. The keys are those above.
lesions:
  data: null  # A folder, a CSV of image,mask,group, or null for phantoms
  phantoms:
    patients: 28
    size: 64
  prepare:
    size: 64
    field_mm: 200
    per_volume: null
    total: null
    spread: sd
    neighbours: []
  split:
    file: null
    train: 0.57
    validation: 0.32
    test: 0.11
    seed: 0
    folds: 0
    ensemble: false
  augment:
    copies: 1
    share: 0.5
  training:
    filters: 8
    levels: 2
    decoder: full
    norm: batch
    epochs: 20  # How much to train
    epoch_steps: null
    batch: 8
    crop: null
    jitter: 0
    object_share: 0
    optimiser: adam
    learning_rate: 0.01
    schedule: linear
    patience: 10
    dice_weight: 0.02  # About the size of the cross-entropy; much more makes the heads all alike
  networks:
    segmentation: {heads: 4}
  arm_training:
    filters: 16
    confidences: [0.9]
    sides: both
    corrects_count: false
    coverage_weight: 30
    sharpness: 2
    count_weight: 0.001
    epochs: 30
    batch: 64
    learning_rate: 0.003
    schedule: linear
    patience: 10
  arms:
    proposed: {backbone: segmentation, loss: proposed}
  prediction:
    default: proposed
    confidence: 0.9
    draws: 20
    flips: 1
    deal_flips: false
    drops_specks: false  # True: a scan's count and mask leave out pieces under a volume chosen on held-out cases
    methods:
      segmentation_heads: {network: segmentation, sampler: heads, readout: segmentation}
      proposed: {network: proposed, interval: arm}
