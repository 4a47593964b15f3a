# U-Net with Inception blocks of two 3x3 kernels.
_BASE_: cpu.yaml
VERSION: 2
MODEL:
  DOUBLE_UNET:
    LAYER: inception_v2
    SE_RATIO: 0
    SECOND_NETWORK: false
OUTPUT_DIR: output/double_unet/cpu_inception_v2
