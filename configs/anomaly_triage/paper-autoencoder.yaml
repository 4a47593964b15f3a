_BASE_: base.yaml
VERSION: 2
MODEL:
  META_ARCHITECTURE: AutoencoderScorer
  ANOMALY:
    SOUND_SHARE: 0.0  # scores are the squared errors themselves
    GLOBAL_PERCENTILE: 99.0
    LOCAL_PERCENTILE: 99.0
    ALPHA: 0.5
    LOCAL_MAY_RAISE: true
INPUT:
  TILES:
    AUGMENTATIONS: []
SOLVER:
  MAX_ITER: 131250  # 100 epochs of the paper's 42,000 tiles
OUTPUT_DIR: output/triage/paper-autoencoder
