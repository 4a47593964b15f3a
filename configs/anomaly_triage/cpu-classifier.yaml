# The paper's five folds, with a network that trains and votes quickly on a CPU.
_BASE_: paper-resnet50.yaml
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
    DROPOUT: 0.2
INPUT:
  TILES:
    TRAIN_STEPS: 3
SOLVER:
  OPTIMIZER: AdamW
  LR_SCHEDULER_NAME: WarmupCosineLR
  BASE_LR: 0.0005
  WARMUP_ITERS: 30
  WEIGHT_DECAY: 0.05
  STEPS: []
  MAX_ITER: 500
  MAX_MINUTES: 30.0
  PATIENCE: 6
TEST:
  EVAL_PERIOD: 50
OUTPUT_DIR: output/triage/cpu-classifier
