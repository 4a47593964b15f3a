# U-Net.
_BASE_: cpu.yaml
VERSION: 2
MODEL:
  DOUBLE_UNET:
    LAYER: plain
    SE_RATIO: 0
    SECOND_NETWORK: false
OUTPUT_DIR: output/double_unet/cpu_unet
