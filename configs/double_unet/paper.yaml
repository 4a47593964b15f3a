# As published. docs/double-unet.md lists what the paper leaves open.
_BASE_: ../base-as-published.yaml
VERSION: 2
MODEL:
  BACKBONE:
    NAME: DoubleUNet
  SEM_SEG_HEAD:
    NAME: FCNHead
    IN_FEATURES: [decoded]
  DENSE:
    DEFECT_WEIGHT: 10.0
    TILE_PX: 576
DATASETS:
  TRAIN: [datasets/deepcrack, datasets/crack500, datasets/masonry]
INPUT:
  CROP_PX: 224
  ZOOM_RANGE: [1.0, 1.0]
  TURNS: none
SOLVER:
  OPTIMIZER: Adam
  BASE_LR: 0.0005
  WEIGHT_DECAY: 0.0
  IMS_PER_BATCH: 8
  MAX_ITER: 36800  # 100 epochs of the paper's 2,943 training images
  LR_SCHEDULER_NAME: WarmupMultiStepLR
  STEPS: []
TEST:
  EVAL_PERIOD: 2000
OUTPUT_DIR: output/double_unet/paper
