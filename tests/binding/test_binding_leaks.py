"""What stats() does not count is released too: Go objects, references and Python's own memory."""

import contextlib
import gc
import sys

import numpy as np
import pytest
import torch
from binding_layouts import frozen


def test_go_collects_an_object_once_python_has_dropped_it(keeping):
    models = [keeping.tracked(False) for _ in range(3)]
    with pytest.raises(keeping.ErrFull):
        keeping.tracked(True)
    again, field = models[0].self(), models[1].origin
    assert keeping.alive() == 3
    del models
    assert keeping.alive() == 2
    del again, field
    assert keeping.alive() == 0


def test_calls_leave_no_references_and_no_blocks(kinds, keeping):
    x, tensor, word, model = np.ones(4), torch.ones(4), "not interned \udcff", keeping.Model()
    words, counts, stuck = [word, "a"], {word: 1}, frozen(np.ones(4))
    calls = [
        lambda: kinds.number(x[::2]),
        lambda: kinds.number(stuck),
        lambda: kinds.read(tensor),
        lambda: kinds.read([1.5, np.float32(1), word]),
        lambda: kinds.named(x),
        lambda: kinds.like(x=tensor),
        lambda: kinds.backwards(x, tensor, word),
        lambda: kinds.sizes({word: tensor}),
        lambda: kinds.sort_words([word, "a"]),
        lambda: kinds.shout(list(words)),
        lambda: kinds.tidy(dict(counts)),
        lambda: kinds.anything({word: words}),
        lambda: kinds.div_mod(x, c=word),
        lambda: keeping.Model(word, x, parent=model).parent,
        lambda: keeping.fail("joined"),
        lambda: keeping.explode("text", x),
    ]

    def measure(rounds):
        for _ in range(rounds):
            for call in calls:
                with contextlib.suppress(TypeError, ValueError, RuntimeError):
                    call()
        gc.collect()
        # CPython's bounded cache of attribute names fills slowly, and would look like a leak.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return [sys.getrefcount(o) for o in (x, tensor, word, model, words, stuck)], sys.getallocatedblocks()

    references, blocks = measure(50)
    references_after, blocks_after = measure(500)
    assert references_after == references
    assert blocks_after - blocks < 250, "one block a round would be 500"
