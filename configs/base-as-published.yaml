# A plain threshold at one scale, and none of CrackNet's own training aids.
_BASE_: base-dense.yaml
VERSION: 2
MODEL:
  DENSE:
    DICE_WEIGHT: 0.0
    THRESHOLD: 0.5
    PEAK_THRESHOLD: 0.0
    MIN_SPAN_PX: 0
    COARSE_FACTORS: []
    TILE_PX: 768
INPUT:
  CAMERA_JITTER: false
