# The recipe of the shipped weights. tools/prepare_cracknet.py writes its datasets.
_BASE_: base.yaml
VERSION: 2
MODEL:
  WEIGHTS: timm://mobilenetv4_conv_small.e2400_r224_in1k
DATASETS:
  TRAIN:
    - datasets/cracknet/uavcrack_train.json
    - datasets/cracknet/crack-seg_train.json
    - datasets/cracknet/metu_train.json
    - datasets/cracknet/dnit_train.json
    - datasets/cracknet/hrcds_train.json
    - datasets/cracknet/generated_train.json
  TRAIN_SHARES: [14, 14, 6, 3, 3, 60]
  TEST:
    - datasets/cracknet/uavcrack_val.json
    - datasets/cracknet/metu_val.json
INPUT:
  CROP_PX: 224
SOLVER:
  BASE_LR: 0.002
  IMS_PER_BATCH: 48
  MAX_ITER: 16000
  CUDA_GRAPH: true
TEST:
  EVAL_PERIOD: 4000
OUTPUT_DIR: output/cracknet
