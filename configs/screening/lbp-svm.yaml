# The baseline: local binary patterns under a linear support vector machine.
_BASE_: base.yaml
VERSION: 2
MODEL:
  BACKBONE:
    NAME: build_lbp_backbone
  CLASSIFIER:
    LOSS: hinge
INPUT:
  TILES:
    AUGMENTATIONS: []
SOLVER:
  OPTIMIZER: Adam
  LR_SCHEDULER_NAME: WarmupCosineLR
  IMS_PER_BATCH: 64
  BASE_LR: 0.05
  WEIGHT_DECAY: 0.001
  MAX_ITER: 600
OUTPUT_DIR: output/screening/lbp-svm
