"""Running a torch model on photos of any size, as `inspect` runs an exported one."""

from detectron2.config import CfgNode
from detectron2.modeling import Backbone

from crackkit.inference.spec import SegmenterSpec


def spec_of(cfg: CfgNode, backbone: Backbone, class_count: int) -> SegmenterSpec:
    """The classes, tiling and thresholds in `cfg`, with the stride of `backbone`.

    Without `MODEL.CLASS_NAMES` there are `class_count` numbered classes, or else just cracks.
    """
    numbered = [f"class {number}" for number in range(1, class_count + 1)]
    dense = cfg.MODEL.DENSE
    strides = [shape.stride for shape in backbone.output_shape().values()]
    return SegmenterSpec(
        class_names=tuple(cfg.MODEL.CLASS_NAMES or (numbered if class_count > 1 else ["crack"])),
        stride_px=backbone.size_divisibility or max(strides),  # Detectron2's ResNet states none
        tile_px=dense.TILE_PX,
        margin_px=dense.MARGIN_PX,
        threshold=dense.THRESHOLD,
        peak_threshold=dense.PEAK_THRESHOLD,
        min_span_px=dense.MIN_SPAN_PX,
        coarse_factors=tuple(dense.COARSE_FACTORS),
        coarse_min_width_px=dense.COARSE_MIN_WIDTH_PX,
        resize_px=dense.RESIZE_PX,
        min_sure_px=dense.MIN_SURE_PX,
        sure_excess=dense.SURE_EXCESS,
        gap_px=dense.GAP_PX,
        half_size_share=dense.HALF_SIZE_SHARE,
    )
