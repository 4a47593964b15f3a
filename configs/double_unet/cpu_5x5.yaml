# Double U-Net with whole 5x5 kernels.
_BASE_: cpu.yaml
VERSION: 2
MODEL:
  DOUBLE_UNET:
    LAYER: inception_v1
    SE_RATIO: 16
    SECOND_NETWORK: true
OUTPUT_DIR: output/double_unet/cpu_5x5
