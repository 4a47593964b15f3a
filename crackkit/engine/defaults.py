"""crackkit's config keys. Each module of `engine.tasks` adds those of its own methods."""

from detectron2.config import CfgNode

from crackkit.engine.tasks import TASKS


def add_crackkit_config(cfg: CfgNode) -> None:
    """Add crackkit's keys, and replace the Detectron2 defaults that are wrong for cracks."""
    cfg.MODEL.META_ARCHITECTURE = "DenseSegmenter"
    cfg.MODEL.DEVICE = "auto"  # the GPU if there is one
    cfg.MODEL.CLASS_NAMES = ()  # empty: those of the training data, or of a trained checkpoint
    # Starts of parameter names that are not taken from MODEL.WEIGHTS when training begins.
    cfg.MODEL.FRESH_PARAMETERS = ()
    # Keep a dense model's batch-norm statistics, which a few alike photos would throw far off.
    # Only for cracks, with every weight from a checkpoint: other classes learn better without.
    cfg.MODEL.FREEZE_NORMS = False
    # A checkpoint, in its run's folder, of a segmenter whose scores are learned beside the labels.
    cfg.MODEL.TEACHER = ""
    # Steps applied to each photo inside the model: smooth, equalise, sharpen or denoise.
    cfg.MODEL.PREPARATION = ()
    cfg.MODEL.PIXEL_MEAN = [123.675, 116.28, 103.53]
    cfg.MODEL.PIXEL_STD = [58.395, 57.12, 57.375]
    cfg.MODEL.BACKBONE.FREEZE_AT = 0
    cfg.MODEL.RESNETS.STRIDE_IN_1X1 = False  # as timm's weights were trained
    cfg.MODEL.RESNETS.NORM = "BN"  # FrozenBN normalises nothing in a network without weights

    dense = cfg.MODEL.DENSE = CfgNode()
    dense.DEFECT_WEIGHT = 2.0  # of a defect pixel in the cross-entropy; background has 1
    dense.DICE_WEIGHT = 0.5
    dense.DICE_BY_IMAGE = False  # with several classes too, rather than over the batch
    dense.CENTRELINE_WEIGHT = 0.0  # of a loss on gaps along defects and on false lines
    dense.FALSE_ALARM_WEIGHT = 0.0  # of a loss on the worst false marks of each untaught crop
    dense.TEACHER_SHARE = 0.8  # of the loss, with MODEL.TEACHER; the labels have the rest
    dense.TEACHER_TURNS = False  # whether the teacher sees each crop turned and shifted at random
    dense.RESIZE_PX = 0  # look at the whole photo, resized to this square; 0: tiles at native size
    dense.TILE_PX = 2048  # the most of a photo that one pass answers for
    dense.MARGIN_PX = 64  # context round each tile, seen but not kept
    dense.THRESHOLD = 0.55  # a pixel scoring above this is part of a defect
    dense.GAP_PX = 0  # regions of a crack that are this near are joined
    dense.PEAK_THRESHOLD = 0.97  # a pixel scoring this much is sure
    dense.MIN_SURE_PX = 1  # a crack needs this many sure pixels, and any other defect one
    dense.SURE_EXCESS = 0  # or, if not 0, scores whose excess over THRESHOLD adds up to this
    dense.MIN_SPAN_PX = 24  # and in any case a bounding box with this diagonal
    dense.COARSE_FACTORS = (4, 16)  # also look at copies reduced this many times
    dense.COARSE_MIN_WIDTH_PX = 7  # and take from them what is this wide there
    # An exported scene network, or a model that has one, for `export` to put into the file.
    dense.SCENE = ""

    # CrackNet's size. A checkpoint in MODEL.WEIGHTS brings its own.
    cfg.MODEL.MOBILENET = CfgNode()
    cfg.MODEL.MOBILENET.STEM_CHANNELS = 16  # of 32; the stem runs at half size, and is costly
    cfg.MODEL.MOBILENET.LAST_STAGE_BLOCKS = 5  # of 6, at stride 16
    cfg.MODEL.MOBILENET.CONTEXT_BLOCKS = 0  # of 6, at stride 32
    head = cfg.MODEL.PIXEL_SHUFFLE_HEAD = CfgNode()
    head.CHANNELS = (32, 24)  # after each merge, to the finest stride
    head.CONVOLUTIONS = 1  # in each merge

    cfg.MODEL.TIMM = CfgNode({"NAME": "convnext_tiny"})  # of TimmBackbone

    unet = cfg.MODEL.DOUBLE_UNET = CfgNode()
    unet.WIDTH = 16  # filters of the first layer; all others are multiples of it
    unet.LAYER = "asymmetric"  # of network 1; or plain, inception_v1 or inception_v2
    unet.SE_RATIO = 16  # how far squeeze-and-excitation reduces the channels; 0: leave it out
    unet.SECOND_NETWORK = True

    cfg.INPUT.FORMAT = "RGB"
    cfg.INPUT.MASK_FORMAT = "bitmask"
    cfg.INPUT.CROP_PX = 160
    cfg.INPUT.ZOOM_RANGE = (0.5, 1.6)  # of native size; with RESIZE_PX, of the whole photo
    cfg.INPUT.TURNS = "any"  # or quarter or none; crops are flipped in any case
    cfg.INPUT.DEFECT_CROP_SHARE = 0.7  # of crops that are placed on a defect
    cfg.INPUT.SOUND_CROP_SHARE = 0.0  # of crops that keep to a photo's defect-free part
    cfg.INPUT.CAMERA_JITTER = True
    cfg.INPUT.BLEND_SHARE = 0.0  # of crops that get another laid over them; for DenseSegmenter
    cfg.INPUT.NOISE_SIGMA = 0.0  # Gaussian noise of up to this many grey levels

    cfg.DATASETS.TRAIN_SHARES = ()  # of each batch, by dataset; empty means by image count
    # Those of TRAIN that MODEL.TEACHER gets wrong: they are learned from their labels alone.
    cfg.DATASETS.UNTAUGHT = ()
    cfg.DATASETS.FOLDS = 0  # cross-validate: train this many times, into fold0, fold1, ...
    cfg.DATASETS.FOLD = -1  # the one held out; -1 for each in turn
    cfg.DATALOADER.BALANCE_CLASSES = False  # draw each class, and sound photos, equally often
    cfg.DATALOADER.FILTER_EMPTY_ANNOTATIONS = False
    cfg.DATALOADER.NUM_WORKERS = -1  # to suit the cores and the device

    cfg.SOLVER.OPTIMIZER = "AdamW"  # or Adam or SGD
    cfg.SOLVER.BACKBONE_LR_FACTOR = 1.0  # of BASE_LR; with AdamW and Adam
    cfg.SOLVER.WARMUP_ITERS = 100
    cfg.SOLVER.MAX_MINUTES = 0.0  # run through the schedule in at most this time; 0: no limit
    cfg.SOLVER.BFLOAT16 = False  # twice as fast for wide networks on a processor that has it
    cfg.SOLVER.CUDA_GRAPH = False  # replay a dense model's step; only on one GPU without AMP
    cfg.SOLVER.PATIENCE = 0  # stop after this many validations without a new best; 0: never
    cfg.TEST.BEST_METRIC = "dense/F1"  # model_best.pth has its best mean over DATASETS.TEST
    cfg.TEST.AT_START = False  # validate MODEL.WEIGHTS too, so that model_best.pth is never worse
    cfg.TEST.DEFECT_SCORES = False  # also COCO AP, and the errors of length, width and area
    cfg.SEED = 1

    for task in TASKS:
        task.add_config(cfg)
