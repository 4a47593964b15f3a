# The last stage of the shipped CrackNet: forward-facing roads, crazing, and steelwork as clutter.
_BASE_: sites.yaml
VERSION: 2
MODEL:
  WEIGHTS: output/cracknet_0.4/cracknet.safetensors
  TEACHER: output/cracknet_0.4/cracknet.safetensors
  DENSE:
    FALSE_ALARM_WEIGHT: 0.03
    SCENE: output/scene/scene.onnx
DATASETS:
  TRAIN:
    - datasets/cracknet/uavcrack_train.json
    - datasets/cracknet/crack-seg_train.json
    - datasets/cracknet/metu_train.json
    - datasets/cracknet/hrcds_train.json
    - datasets/cracknet/generated_train.json
    - datasets/cracknet/false_alarms_train.json
    - datasets/cracknet/hairlines_train.json
    - datasets/cracknet/sites_train.json
    - datasets/cracknet/roads_train.json
  TRAIN_SHARES: [6, 7, 2, 1, 27, 8, 5, 29, 15]
  UNTAUGHT:
    - datasets/cracknet/false_alarms_train.json
    - datasets/cracknet/hairlines_train.json
    - datasets/cracknet/sites_train.json
    - datasets/cracknet/roads_train.json
SOLVER:
  BASE_LR: 0.0005
  MAX_ITER: 7000
OUTPUT_DIR: output/cracknet_roads
