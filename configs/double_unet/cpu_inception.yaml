# U-Net with the paper's Inception blocks, of a 1x5 and a 5x1 kernel.
_BASE_: cpu.yaml
VERSION: 2
MODEL:
  DOUBLE_UNET:
    LAYER: asymmetric
    SE_RATIO: 0
    SECOND_NETWORK: false
OUTPUT_DIR: output/double_unet/cpu_inception
