"""Boosted trees as flat arrays, so that a saved model is scored and explained without LightGBM."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import uint32

from paystreak.core._compiling import kernel
from paystreak.core._schema import Array

_NAN_GOES_LEFT, _HAS_NAN = 2, 8  # bits of LightGBM's decision_type
_LANES = 16


@dataclass(frozen=True)
class Trees:
    """The nodes of many trees in one list. A node's children come after it.

    A row goes to ``children[node, 1]`` if its input is above `thresholds`, and otherwise to
    ``children[node, 0]``; a missing input counts as -inf where `nan_left`, and else as +inf. A
    leaf is its own child. `values` holds each node's mean leaf value over the training rows.
    """

    roots: Array
    inputs: Array
    thresholds: Array
    nan_left: Array
    children: Array
    values: Array

    @classmethod
    def from_lightgbm(cls, text: str) -> Trees:
        """Convert a booster's text, which must have only numerical splits."""
        text = text.partition("end of trees")[0]

        def field(name: str, dtype: type = float) -> Array:
            lines = re.findall(f"\n{name}=(.*)", text)
            return np.array(" ".join(lines).split(), dtype=dtype)

        sizes, thresholds, kinds = (
            field("num_leaves", int),
            field("threshold"),
            field("decision_type", int),
        )
        # A split of missing from all the rest comes as infinity, which a missing value must exceed.
        thresholds = np.minimum(thresholds, np.finfo(np.float64).max)
        n_splits, n_leaves = len(thresholds), sizes.sum()
        # All the splits come first, and then all the leaves. LightGBM numbers leaf k as ~k.
        first_split, first_leaf = (
            np.cumsum(sizes - 1) - sizes + 1,
            n_splits + np.cumsum(sizes) - sizes,
        )
        tree = np.repeat(np.arange(len(sizes)), sizes - 1)[:, None]
        links = np.column_stack([field("left_child", int), field("right_child", int)])
        links = np.where(links < 0, first_leaf[tree] + ~links, first_split[tree] + links)
        children = np.vstack([links, np.repeat(n_splits + np.arange(n_leaves), 2).reshape(-1, 2)])
        # Where training met no NaN, LightGBM takes one as zero.
        nan_left = np.where(kinds & _HAS_NAN, kinds & _NAN_GOES_LEFT > 0, thresholds >= 0)
        leaves, counts = field("leaf_value"), np.maximum(field("leaf_count"), 1)
        return cls(
            np.where(sizes > 1, first_split, first_leaf).astype(np.int32),
            np.pad(field("split_feature", int), (0, n_leaves)).astype(np.int32),
            np.pad(thresholds, (0, n_leaves)),
            np.pad(nan_left, (0, n_leaves)),
            children.astype(np.int32),
            _node_means(children, np.pad(leaves, (n_splits, 0)), np.pad(counts, (n_splits, 0))),
        )

    @classmethod
    def joined(cls, parts: Sequence[Trees]) -> Trees:
        offsets = np.cumsum([0, *(len(part.values) for part in parts)], dtype=np.int32)
        return cls(
            np.concatenate([part.roots + at for part, at in zip(parts, offsets, strict=False)]),
            np.concatenate([part.inputs for part in parts]),
            np.concatenate([part.thresholds for part in parts]),
            np.concatenate([part.nan_left for part in parts]),
            np.concatenate([part.children + at for part, at in zip(parts, offsets, strict=False)]),
            np.concatenate([part.values for part in parts]),
        )

    @property
    def is_split(self) -> Array:
        return self.children[:, 0] != np.arange(len(self.children))

    def scaled(self, factor: float) -> Trees:
        return replace(self, values=self.values * factor)

    def total(self, inputs: Array) -> Array:
        """The sum of the trees for each row of `inputs` (rows, inputs)."""
        out = np.zeros(len(inputs))
        _add_leaves(self._both_ways(inputs), *self._arrays(), out)
        return out

    def explain(self, inputs: Array) -> tuple[float, Array]:
        """The base, and each input's share (rows, inputs): the changes in mean at its splits."""
        out = np.zeros(inputs.shape)
        _add_steps(self._both_ways(inputs), *self._arrays(), out)
        return float(self.values[self.roots].sum()), out

    def fits(self, n_inputs: int) -> bool:
        """Whether every path stays inside the arrays and ends at a leaf."""
        n, nodes = len(self.values), np.arange(len(self.values))[:, None]
        return bool(
            self.roots.ndim == 1
            and self.values.shape
            == self.inputs.shape
            == self.thresholds.shape
            == self.nan_left.shape
            == (n,)
            and self.children.shape == (n, 2)
            and self.roots.dtype == self.inputs.dtype == self.children.dtype == np.int32
            and self.values.dtype == self.thresholds.dtype == np.float64
            and self.nan_left.dtype == bool
            and ((self.roots >= 0) & (self.roots < n)).all()
            and ((self.inputs >= 0) & (self.inputs < n_inputs)).all()
            and (self.children < n).all()
            and ((self.children > nodes).all(axis=1) | (self.children == nodes).all(axis=1)).all()
        )

    def _arrays(self) -> tuple[Array, ...]:
        return (
            self.roots,
            2 * self.inputs + self.nan_left,
            self.thresholds,
            self.children,
            self.values,
        )

    @staticmethod
    def _both_ways(inputs: Array) -> Array:
        """Each input twice, with missing as +inf and as -inf, so that a split is one comparison."""
        gaps = np.isnan(inputs)
        sides = [np.where(gaps, np.inf, inputs), np.where(gaps, -np.inf, inputs)]
        return np.stack(sides, axis=2).reshape(len(inputs), 2 * inputs.shape[1])


@kernel()
def _node_means(children: Array, values: Array, counts: Array) -> Array:
    for node in range(len(values) - 1, -1, -1):
        left, right = children[node, 0], children[node, 1]
        if left != node:
            counts[node] = counts[left] + counts[right]
            values[node] = (values[left] * counts[left] + values[right] * counts[right]) / counts[
                node
            ]
    return values


@kernel()
def _add_leaves(
    rows: Array,
    roots: Array,
    inputs: Array,
    thresholds: Array,
    children: Array,
    values: Array,
    out: Array,
) -> None:
    """Several rows step down a tree together, with no branch, so that their loads overlap."""
    nodes = np.empty(_LANES, np.uint32)
    for start in range(0, len(rows), _LANES):
        lanes = rows[start : start + _LANES]
        for root in roots:
            for lane in range(len(lanes)):
                nodes[lane] = root
            moved = uint32(1)
            while moved:
                moved = uint32(0)
                for lane in range(len(lanes)):
                    node = nodes[lane]
                    side = uint32(lanes[lane, uint32(inputs[node])] > thresholds[node])
                    nodes[lane] = children[node, side]
                    moved |= nodes[lane] ^ node
            for lane in range(len(lanes)):
                out[start + lane] += values[nodes[lane]]


@kernel()
def _add_steps(
    rows: Array,
    roots: Array,
    inputs: Array,
    thresholds: Array,
    children: Array,
    values: Array,
    out: Array,
) -> None:
    for root in roots:
        for row in range(len(rows)):
            node = uint32(root)
            while children[node, 0] != node:
                place = uint32(inputs[node])
                child = uint32(children[node, uint32(rows[row, place] > thresholds[node])])
                out[row, place >> 1] += values[child] - values[node]
                node = child
