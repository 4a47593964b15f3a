# What crackkit's own models change in Detectron2's defaults. `crackkit train` starts from it for
# those models even in a config that has no _BASE_.
VERSION: 2
MODEL:
  META_ARCHITECTURE: DenseSegmenter
  PIXEL_MEAN: [123.675, 116.28, 103.53]
  PIXEL_STD: [58.395, 57.12, 57.375]
  BACKBONE:
    FREEZE_AT: 0
  RESNETS:
    STRIDE_IN_1X1: false  # as timm's weights were trained
    NORM: BN  # FrozenBN normalises nothing in a network without weights
  # One class, until MODEL.CLASS_NAMES gives others.
  ROI_HEADS:
    NUM_CLASSES: 1
  SEM_SEG_HEAD:
    NUM_CLASSES: 2  # with the background
INPUT:
  FORMAT: RGB
  MASK_FORMAT: bitmask
  MIN_SIZE_TEST: 0  # shrinking a photo would lose its hairlines
DATALOADER:
  FILTER_EMPTY_ANNOTATIONS: false
SOLVER:
  OPTIMIZER: AdamW
  WARMUP_ITERS: 100  # the rate rises from a thousandth of its value over these steps
SEED: 1
