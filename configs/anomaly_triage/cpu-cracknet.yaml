# For roads: the features of the shipped CrackNet, in which a crack stands out and grain does not.
_BASE_: cpu-features.yaml
VERSION: 2
MODEL:
  WEIGHTS: crackkit://cracknet.safetensors
  # All but its backbone.
  FRESH_PARAMETERS: [head., prototypes, steps, mean, second_moment, whitening, distance_sums,
                     cell_counts, sound_level, recent_peaks]
  MOBILENET:
    STEM_CHANNELS: 16
    LAST_STAGE_BLOCKS: 5
    CONTEXT_BLOCKS: 4
  FEATURE_SCORER:
    IN_FEATURES: [stride32]
OUTPUT_DIR: output/triage/cpu-cracknet
