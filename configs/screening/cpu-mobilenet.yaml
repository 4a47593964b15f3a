# The recommended classifier where there is no GPU.
_BASE_: base.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://mobilenetv4_conv_small.e2400_r224_in1k
  BACKBONE:
    NAME: MobileNetV4Backbone
  MOBILENET:
    STEM_CHANNELS: 32
    LAST_STAGE_BLOCKS: 6
    CONTEXT_BLOCKS: 6
  CLASSIFIER:
    POOLING: mean+max
    DROPOUT: 0.1
INPUT:
  TILES:
    TRAIN_STEPS: 2
    AUGMENTATIONS: [flip, turn, blur, contrast, brightness]
SOLVER:
  OPTIMIZER: AdamW
  LR_SCHEDULER_NAME: WarmupCosineLR
  IMS_PER_BATCH: 32
  BASE_LR: 0.0005
  WARMUP_ITERS: 100
  WEIGHT_DECAY: 0.05
  MAX_ITER: 3000
  MAX_MINUTES: 30.0
OUTPUT_DIR: output/screening/cpu-mobilenet
