"""Moving a few scenes between splits, so that every split has every class."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

_ANY = ""  # the class that every scene has, so that no split stays empty


def covering_every_class(
    hand_of: Mapping[int, int],
    names_of: Mapping[int, frozenset[str]],
    sizes: Mapping[int, int],
    shares: np.ndarray,
) -> dict[int, int]:
    """Mend a deal of scenes to hands, such as splits or folds.

    The fewest classes stay missing from the fewest hands, and the first hands are served first.
    Within that, the hands keep to their shares, and then few scenes move.

    Args:
        hand_of: Each scene's hand.
        names_of: Each scene's classes.
        sizes: Each scene's number of images.
        shares: Each hand's share of the images. A hand with none gets no scene.

    Returns:
        Each scene's hand.
    """
    hands = np.flatnonzero(shares).tolist()
    names = sorted({_ANY}.union(*names_of.values()))
    held = {(name, hand) for scene, hand in hand_of.items() for name in (_ANY, *names_of[scene])}
    if not hand_of or len(held) == len(names) * len(hands):
        return dict(hand_of)
    # Scenes with the same classes can stand in for each other, so only the smallest need move.
    alike = defaultdict(list)
    for scene in sorted(hand_of, key=sizes.__getitem__):
        alike[hand_of[scene], names_of[scene]].append(scene)
    free = [scene for scenes in alike.values() for scene in scenes[: len(hands) + len(names)]]
    wanted = shares * sum(sizes.values())
    for scene in hand_of.keys() - free:
        wanted[hand_of[scene]] -= sizes[scene]
    chosen = _best_hands(
        np.array([[name == _ANY or name in names_of[scene] for scene in free] for name in names]),
        np.array([sizes[scene] for scene in free]),
        np.array([hands.index(hand_of[scene]) for scene in free]),
        wanted[hands],
    )
    return {**hand_of, **{scene: hands[k] for scene, k in zip(free, chosen, strict=True)}}


def _best_hands(
    has_class: np.ndarray, sizes: np.ndarray, dealt: np.ndarray, wanted: np.ndarray
) -> list[int]:
    """An integer program, whose unknowns are each scene's hand, the gaps and the size errors.

    `has_class` is (classes, scenes), and `wanted` is each hand's number of images.
    """
    from scipy import sparse
    from scipy.optimize import LinearConstraint, milp

    (class_count, scene_count), hand_count = has_class.shape, len(wanted)
    each_hand, choice_count = sparse.eye(hand_count), scene_count * hand_count
    images = sparse.kron(sizes[None], each_hand)
    rows = sparse.block_array(
        [
            [sparse.kron(sparse.eye(scene_count), np.ones((1, hand_count))), None, None, None],
            [images, None, each_hand, -each_hand],
            [sparse.kron(has_class, each_hand), sparse.eye(class_count * hand_count), None, None],
        ]
    )
    least = np.concatenate([np.ones(scene_count), wanted, np.ones(class_count * hand_count)])
    most = np.where(np.arange(len(least)) < scene_count + hand_count, least, np.inf)
    move_costs = 0.1 * (dealt[:, None] != np.arange(hand_count))
    gap_costs = 3 * sizes.sum() * np.tile(np.arange(hand_count, 0, -1), (class_count, 1))
    gap_costs[:, 0] *= class_count  # no gain elsewhere is worth a class that is never taught
    costs = np.concatenate([move_costs.ravel(), gap_costs.ravel(), np.ones(2 * hand_count)])
    solved = milp(
        costs,
        constraints=LinearConstraint(rows, least, most),
        integrality=np.arange(len(costs)) < choice_count,
        options={"mip_rel_gap": 0, "node_limit": 200},
    )
    if solved.x is None:
        return dealt.tolist()
    return solved.x[:choice_count].reshape(-1, hand_count).argmax(axis=1).tolist()
