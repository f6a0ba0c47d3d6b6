"""Join finds that cannot be separate plants.

The finder sees pixels and not metres, so it may take a large head for a clump of small ones, or a
long-stalked leaf for a seedling. Depth gives the sizes that tell them apart.
"""

import cv2
import numpy as np

from edge_app.vision.finder import Finding

WIDEST_HEAD_M = 0.4
LONGEST_STALK_M = 0.11
_MOST_ELONGATION = 1.5
_LEAST_HEIGHT_A_WIDTH = 0.24
_MOST_PIECES = 4


def merged(finding: Finding, depth_m: np.ndarray, focal_px: float) -> Finding:
    if len(finding.windows) < 2:
        return finding
    finding = _renumbered(finding, _heads(finding, depth_m, focal_px))
    return _renumbered(finding, _stalks(finding, depth_m, focal_px))


def _heads(finding: Finding, depth_m: np.ndarray, focal_px: float) -> np.ndarray:
    """Each find's owner, where a clump stands alone and is as round, tall and small as one head."""
    labels, owners = finding.labels, np.arange(len(finding.windows) + 1)
    _, clumps, boxes, _ = cv2.connectedComponentsWithStats((finding.logits > 0).view(np.uint8))
    homes = np.zeros_like(owners)
    for number, window in enumerate(finding.windows, 1):
        homes[number] = np.bincount(clumps[window][labels[window] == number]).argmax()
    for clump in np.flatnonzero(np.bincount(homes) > 1):
        left, top, width, height, area_px = boxes[clump].tolist()
        whole = left and top and left + width < labels.shape[1] and top + height < labels.shape[0]
        around = np.s_[max(top - 16, 0) : top + height + 16, max(left - 16, 0) : left + width + 16]
        own, known = clumps[around] == clump, depth_m[around] > 0
        leaves_m, bare_m = (depth_m[around][known & part] for part in (own, clumps[around] == 0))
        if not (whole and len(leaves_m) and len(bare_m)):
            continue
        width_m = 2 * np.sqrt(area_px / np.pi) * np.median(leaves_m) / focal_px
        height_m = np.quantile(bare_m, 0.8) - np.median(leaves_m)
        narrow, wide = np.sqrt(np.linalg.eigvalsh(np.cov(np.nonzero(own))))
        tall = height_m > _LEAST_HEIGHT_A_WIDTH * width_m
        if tall and width_m < WIDEST_HEAD_M and wide < _MOST_ELONGATION * narrow:
            owners[homes == clump] = np.argmax(homes == clump)
    return owners


def _stalks(finding: Finding, depth_m: np.ndarray, focal_px: float) -> np.ndarray:
    """Each find's owner, where a few lie closer than a crop is planted. Many are a plug tray."""
    count = len(finding.windows)
    areas_px, places_px, depths_m = np.zeros(count), np.zeros(count, complex), np.zeros(count)
    for index, (rows, columns) in enumerate(finding.windows):
        own = finding.labels[rows, columns] == index + 1
        moments = cv2.moments(own.view(np.uint8))
        areas_px[index] = moments["m00"]
        middle_px = complex(moments["m10"], moments["m01"]) / moments["m00"]
        places_px[index] = complex(columns.start, rows.start) + middle_px
        depths_m[index] = depth_m[int(places_px[index].imag), int(places_px[index].real)]

    def within(index: int, stalks: float) -> np.ndarray:
        gaps_m = np.abs(places_px - places_px[index]) * depths_m[index] / focal_px
        return np.flatnonzero(gaps_m < stalks * LONGEST_STALK_M)

    owners, settled = np.arange(count + 1), np.zeros(count, bool)
    for index in np.argsort(-areas_px, kind="stable").tolist():
        if not settled[index] and depths_m[index] > 0 and len(within(index, 2.3)) <= _MOST_PIECES:
            near = within(index, 1)
            owners[near[~settled[near]] + 1] = index + 1
            settled[near] = True
        settled[index] = True
    return owners


def _renumbered(finding: Finding, owners: np.ndarray) -> Finding:
    kept, numbers = np.unique(owners, return_inverse=True)
    if len(kept) == len(owners):
        return finding
    windows = []
    for owner in kept[1:]:
        rows, columns = zip(
            *(finding.windows[n - 1] for n in np.flatnonzero(owners == owner)), strict=True
        )
        windows.append((_spanning(rows), _spanning(columns)))
    return Finding(numbers.astype(np.int32)[finding.labels], finding.logits, tuple(windows))


def _spanning(slices: tuple[slice, ...]) -> slice:
    return slice(min(part.start for part in slices), max(part.stop for part in slices))
