# Training, export and tests. Detectron2 is not on PyPI; conda-forge builds it.
# For a GPU, change both `cpu*` to `cuda*`.
name: crackkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - detectron2=0.6=cpu*
  - pytorch=2.10.0=cpu*
  - torchvision=0.25.0
  - timm=1.0.27
  - numpy=2.4
  - pillow=12.3
  - pycocotools=2.0.11
  - safetensors=0.8
  - pip
  - pip:
      - -e .[train,dev]
