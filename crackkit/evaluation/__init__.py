"""Scores, and the Detectron2 evaluator that reports them."""
