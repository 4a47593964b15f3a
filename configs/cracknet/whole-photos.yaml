# For the shipped CrackNet: real cracks and joints from near and far, and forward-facing roads.
_BASE_: sites.yaml
VERSION: 2
MODEL:
  WEIGHTS: output/cracknet_0.4/cracknet.safetensors
  TEACHER: output/cracknet_0.4/cracknet.safetensors
  DENSE:
    FALSE_ALARM_WEIGHT: 0.03
    TEACHER_TURNS: true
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
    - datasets/cracknet/sdnet_squares_train.json
  TRAIN_SHARES: [6, 7, 2, 1, 25, 6, 2, 19, 5, 27]
  UNTAUGHT:
    - datasets/cracknet/false_alarms_train.json
    - datasets/cracknet/hairlines_train.json
    - datasets/cracknet/sites_train.json
    - datasets/cracknet/roads_train.json
    - datasets/cracknet/sdnet_squares_train.json
SOLVER:
  BASE_LR: 0.0005
  MAX_ITER: 5000
OUTPUT_DIR: output/cracknet_whole_photos
