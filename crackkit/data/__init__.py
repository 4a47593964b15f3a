"""Detectron2 datasets, augmentation and loaders."""
