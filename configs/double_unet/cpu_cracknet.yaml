# CrackNet from ImageNet weights with its own loss, on the same data and steps.
_BASE_: cpu.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://mobilenetv4_conv_small.e2400_r224_in1k
  BACKBONE:
    NAME: MobileNetV4Backbone
  SEM_SEG_HEAD:
    NAME: PixelShuffleHead
  DENSE:
    DEFECT_WEIGHT: 2.0
    DICE_WEIGHT: 0.5
    THRESHOLD: 0.5
OUTPUT_DIR: output/double_unet/cpu_cracknet
