# The recipe of the shipped weights. Train teacher.yaml first.
_BASE_: open-data.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://mobilenetv4_conv_small.e2400_r224_in1k
  TEACHER: output/cracknet_teacher/model_final.pth
SOLVER:
  BASE_LR: 0.003
  IMS_PER_BATCH: 40
  MAX_ITER: 44000
  BFLOAT16: true
OUTPUT_DIR: output/cracknet
