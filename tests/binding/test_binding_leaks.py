"""What stats() does not count is released too: Go objects, references and Python's own memory."""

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


@pytest.mark.host_only
def test_calls_leave_no_references_and_no_blocks(kinds, keeping, values):
    x, tensor, word, model = np.ones(4), torch.ones(4), "not interned \udcff", keeping.Model()
    words, counts, stuck = [word, "a"], {word: 1}, frozen(np.ones(4))
    calls = [
        lambda: kinds.number(x[::2]),
        lambda: kinds.read(tensor.double()),
        lambda: kinds.named(x),
        lambda: kinds.like(x=tensor),
        lambda: kinds.sort_words([word, "a"]),
        lambda: kinds.shout(list(words)),
        lambda: kinds.tidy(dict(counts)),
        lambda: kinds.anything({word: words}),
        lambda: kinds.backwards(x, tensor),
        lambda: kinds.sizes({word: tensor}),
        lambda: keeping.Model(word, x, parent=model).parent,
        lambda: keeping.Model(tags=words).tags,
        lambda: values.edit_words(lambda given: given.__setitem__(0, word)),
        lambda: values.type_of(values.boxed("dense")),
        lambda: values.new_world().particles[0].at,
    ]
    failures = [
        (lambda: kinds.number(stuck), ValueError),
        (lambda: kinds.read([1.5, np.float32(1), word]), TypeError),
        (lambda: kinds.read(tensor), TypeError),
        (lambda: kinds.backwards(x, tensor, word), TypeError),
        (lambda: kinds.sort_words((word, "a")), ValueError),
        (lambda: kinds.div_mod(x, c=word), TypeError),
        (lambda: keeping.fail("joined"), keeping.runtime.GoError),
        (lambda: keeping.explode("text", x), keeping.runtime.GoPanic),
        (lambda: values.edit_words(lambda given: given.append(word)), ValueError),
    ]

    def measure(rounds):
        for _ in range(rounds):
            for call in calls:
                call()
            for call, kind in failures:
                with pytest.raises(kind):
                    call()
        gc.collect()
        # CPython's bounded cache of attribute names fills slowly, and would look like a leak.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return [sys.getrefcount(o) for o in (x, tensor, word, model, words, stuck)], sys.getallocatedblocks()

    references, blocks = measure(50)
    references_after, blocks_after = measure(500)
    assert references_after == references
    assert blocks_after - blocks < 250, "one block a round would be 500"
