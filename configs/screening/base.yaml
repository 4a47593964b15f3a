# Give DATASETS.TRAIN. Keep the photos for `crackkit calibrate` out of it and out of DATASETS.TEST.
_BASE_: ../base.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: TileClassifier
  CLASS_NAMES: [crack]
INPUT:
  TILES:
    GRID: frame
    SIZES_PX: [320]
    INPUT_PX: 224
    GREY_CORRECTION: true
    AUGMENTATIONS: [flip, blur, contrast]
DATALOADER:
  BALANCE_CLASSES: true  # the paper's training set is half cracked
SOLVER:
  IMS_PER_BATCH: 16
  BASE_LR: 0.001
  STEPS: []
  WARMUP_ITERS: 0
  WEIGHT_DECAY: 0.0
  CHECKPOINT_PERIOD: 2000
TEST:
  BEST_METRIC: tiles/AUROC
