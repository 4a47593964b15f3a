# An epoch is 455 steps: the paper's 14,532 training tiles.
_BASE_: base.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: TileClassifier
  CLASS_NAMES: [crack, spalling]
  WEIGHTS: timm://resnet50.a1_in1k
  BACKBONE:
    NAME: build_resnet_backbone
  RESNETS:
    OUT_FEATURES: [res5]
  CLASSIFIER:
    DROPOUT: 0.5
INPUT:
  TILES:
    MIN_SHARES: [0.0015, 0.05]
    AUGMENTATIONS: [flip, turn, contrast, brightness, sharpness]
DATASETS:
  FOLDS: 5
DATALOADER:
  BALANCE_CLASSES: true  # the paper thins its sound tiles to 4:3:3
SOLVER:
  WEIGHT_DECAY: 0.0001
  GAMMA: 0.9
  STEPS: [4550, 9100, 13650, 18200, 22750, 27300, 31850, 36400, 40950, 45500,
          50050, 54600, 59150, 63700, 68250, 72800, 77350, 81900, 86450]
  MAX_ITER: 91000
  PATIENCE: 30
TEST:
  EVAL_PERIOD: 455
OUTPUT_DIR: output/triage/paper-resnet50
