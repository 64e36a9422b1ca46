import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from made_up import customers
from outside import chromium
from playwright.sync_api import sync_playwright

from paystreak.cluster import Hierarchical
from paystreak.report import dendrogram_svg, tree_dot, tree_svg
from paystreak.trees import C45

AWKWARD = ['<b>"x"&amp;\\', "晴天多云转小雨", "WWWWMMMM\x07WW"]


@pytest.fixture(scope="module")
def tree():
    X, y = customers()
    X["plan"] = X["plan"].map(dict(zip(["basic", "plus", "max"], AWKWARD, strict=True)))
    return C45(prune=False).fit(X.rename(columns={"spend": "每月消费"}), y.replace("yes", "升级"))


def texts(picture):
    return [element.text for element in ElementTree.fromstring(picture).findall(".//{*}text")]


def test_labels_stay_text(tree):
    assert {f"= {AWKWARD[0]}", f"= {AWKWARD[1]}", "每月消费", "升级"} <= set(texts(tree_svg(tree)))
    assert r'[label="= <b>\"x\"&amp;amp;\\"]' in tree_dot(tree)
    assert len(re.findall("->", tree_dot(tree))) == tree.n_nodes_ - 1


def test_no_text_overlaps_another_or_leaves_the_picture(tree):
    X = customers(30)[0]
    pictures = tree_svg(tree), dendrogram_svg(Hierarchical(3).fit(X), AWKWARD * 10)
    script = "all => all.map(e => e.getBBox()).map(b => [b.x, b.y, b.x + b.width, b.y + b.height])"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        for picture in pictures:
            page.set_content(picture)
            boxes = np.array(page.eval_on_selector_all("text", script))
            size = [
                float(ElementTree.fromstring(picture).get(side)) for side in ("width", "height")
            ]
            assert boxes.min() >= 0
            assert (boxes[:, 2:] <= size).all()
            for a, b in itertools.combinations(boxes, 2):
                shared = np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])
                assert shared[0] <= 0 or shared[1] < 4


def test_a_cut_tree_counts_what_is_left_out(tree):
    found = texts(tree_svg(tree, depth=1))
    hidden = sum(int(text.split()[1]) for text in found if text.startswith("+ "))
    assert hidden == sum(node.depth > 1 for node in tree.nodes_)


@pytest.mark.parametrize("n_rows", [1, 2, 300])
def test_the_dendrograms_leaves_hold_every_row(n_rows):
    model = Hierarchical(1, "average").fit(pd.DataFrame({"x": np.arange(n_rows) ** 1.5}))
    leaves = [text for text in texts(dendrogram_svg(model)) if "row" in text]
    assert len(leaves) == min(n_rows, 50)
    assert sum(1 if text.startswith("row") else int(text.split()[0]) for text in leaves) == n_rows
