"""Groups of videos and speakers that no fold and no split may part."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray


def group_numbers(videos: Sequence[Hashable], speakers: Sequence[Hashable]) -> NDArray[np.intp]:
    """Number the (video, speaker) pairs, so that those joined by a chain of shared videos and speakers are alike.

    A speaker of None is nobody in particular, and joins nothing.
    """
    from scipy.sparse import coo_array, csgraph  # Slow to import, and the server starts without it.

    nodes: dict[Hashable, int] = {}
    links = [
        (item, nodes.setdefault(key, len(videos) + len(nodes)))
        for item, (video, speaker) in enumerate(zip(videos, speakers, strict=True))
        for key in (("video", video), ("speaker", speaker))
        if key[1] is not None
    ]
    size = len(videos) + len(nodes)
    graph = coo_array((np.ones(len(links)), np.array(links).T), shape=(size, size))
    return csgraph.connected_components(graph, directed=False)[1][: len(videos)]
