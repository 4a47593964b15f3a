# The shipped CrackNet: real cracks and joints from near and far, and forward-facing roads.
_BASE_: sites.yaml
VERSION: 2
MODEL:
  WEIGHTS: output/cracknet_0.4/cracknet.safetensors
  TEACHER: output/cracknet_0.4/cracknet.safetensors
  DENSE:
    FALSE_ALARM_WEIGHT: 0.02
    TEACHER_TURNS: true
    HALF_SIZE_SHARE: 0.35
    COARSE_FACTORS: [4, 8, 16]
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
    - datasets/cracknet/rare_cracks_train.json
  # DNIT's masks also mark the road's grain, so more of them would teach to mark rough surfaces.
  TRAIN_SHARES: [7, 8, 2, 1, 26, 6, 3, 21, 3, 18, 5]
  UNTAUGHT:
    - datasets/cracknet/false_alarms_train.json
    - datasets/cracknet/hairlines_train.json
    - datasets/cracknet/sites_train.json
    - datasets/cracknet/roads_train.json
    - datasets/cracknet/sdnet_squares_train.json
    - datasets/cracknet/rare_cracks_train.json
INPUT:
  ZOOM_RANGE: [0.4, 1.9]
SOLVER:
  BASE_LR: 0.0005
  MAX_ITER: 16000
  CHECKPOINT_PERIOD: 2000
  BFLOAT16: true
OUTPUT_DIR: output/cracknet_whole_photos
