# The recommended scorer. It learns from sound photos in a minute or two.
_BASE_: base.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: FeatureScorer
  WEIGHTS: timm://mobilenetv4_conv_small.e2400_r224_in1k
  BACKBONE:
    NAME: MobileNetV4Backbone
  MOBILENET:
    STEM_CHANNELS: 32
    LAST_STAGE_BLOCKS: 6
    CONTEXT_BLOCKS: 0
SOLVER:
  LR_SCHEDULER_NAME: WarmupCosineLR
  IMS_PER_BATCH: 16
  BASE_LR: 0.05
  MAX_ITER: 200
OUTPUT_DIR: output/triage/cpu-features
