# What the shipped weights and their teacher learn from. tools/prepare_cracknet.py writes it.
_BASE_: base.yaml
VERSION: 2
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
  CROP_PX: 256
  ZOOM_RANGE: [0.5, 1.9]
  BLEND_SHARE: 0.3
SOLVER:
  CUDA_GRAPH: true
TEST:
  EVAL_PERIOD: 0
