# One linear layer on frozen DINOv2 features, which needs no folds.
_BASE_: paper-resnet50.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://vit_small_patch14_dinov2.lvd142m
  BACKBONE:
    NAME: Dinov2Backbone
  SCENE:
    BLOCKS: [4, 8, 12]
  CLASSIFIER:
    IN_FEATURES: [block4, block8, block12]
    POOLING: mean+max
INPUT:
  TILES:
    INPUT_PX: 224
    AUGMENTATIONS: []  # so each tile goes through the backbone only once
DATASETS:
  FOLDS: 0
SOLVER:
  OPTIMIZER: AdamW
  LR_SCHEDULER_NAME: WarmupCosineLR
  BASE_LR: 0.001
  WEIGHT_DECAY: 0.5
  IMS_PER_BATCH: 64
  STEPS: []
  MAX_ITER: 600
  MAX_MINUTES: 30.0
TEST:
  EVAL_PERIOD: 0
OUTPUT_DIR: output/triage/cpu-dinov2
