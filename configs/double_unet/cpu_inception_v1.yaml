# U-Net with Inception blocks of a whole 5x5 kernel.
_BASE_: cpu.yaml
VERSION: 2
MODEL:
  DOUBLE_UNET:
    LAYER: inception_v1
    SE_RATIO: 0
    SECOND_NETWORK: false
OUTPUT_DIR: output/double_unet/cpu_inception_v1
