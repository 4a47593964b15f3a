# After whole-photos.yaml: DNIT's masks also mark the road's grain, and this stage unlearns that.
_BASE_: whole-photos.yaml
VERSION: 2
MODEL:
  WEIGHTS: output/cracknet_whole_photos/model_final.pth
DATASETS:
  TRAIN_SHARES: [6, 7, 2, 1, 25, 7, 2, 20, 0.001, 30]
SOLVER:
  BASE_LR: 0.0003
  WARMUP_ITERS: 30
  MAX_ITER: 1200
OUTPUT_DIR: output/cracknet_no_roads
