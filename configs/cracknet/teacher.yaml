# The large network that the shipped one learns from. It wants a GPU.
_BASE_: open-data.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://convnext_tiny.fb_in22k_ft_in1k
  BACKBONE:
    NAME: TimmBackbone
  PIXEL_SHUFFLE_HEAD:
    CHANNELS: [128, 96, 64]
SOLVER:
  BASE_LR: 0.0015
  BACKBONE_LR_FACTOR: 0.15
  IMS_PER_BATCH: 32
  MAX_ITER: 5000
  BFLOAT16: true
OUTPUT_DIR: output/cracknet_teacher
