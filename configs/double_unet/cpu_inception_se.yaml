# Network 1 alone: the paper's Inception blocks, and squeeze-and-excitation.
_BASE_: cpu.yaml
VERSION: 2
MODEL:
  DOUBLE_UNET:
    LAYER: asymmetric
    SE_RATIO: 16
    SECOND_NETWORK: false
OUTPUT_DIR: output/double_unet/cpu_inception_se
