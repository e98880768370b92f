"""What Go refills inside a struct is copied for Python, and nothing else is."""

import pytest
from binding_layouts import copies


@pytest.mark.parametrize("name", ["batches", "boxed_batches", "new_pointers", "one_pointer"])
def test_collected_batches_keep_their_values(values, name):
    batches = list(getattr(values, name)(3))
    for i, b in enumerate(batches):
        tensors = b.x, b.matrix, b.view, b.named["x"], b.inner
        assert [t.item() for t in tensors] + [b.hidden()] == [i] * 6
    assert len(batches) == 3


def test_a_buffer_taken_out_of_a_batch_keeps_its_values(values):
    assert [x.tolist() for x in [b.x for b in values.batches(3)]] == [[0], [1], [2]]


def test_only_a_refilled_buffer_costs_a_copy(values):
    with copies(values, 0):
        assert [b.x.tolist() for b in list(values.fresh_batches(2))] == [[0], [1]]
    with values.runtime.no_copies(), pytest.raises(BufferError, match="may reuse"):
        next(values.batches(1))


def test_a_callable_may_keep_a_batch_and_write_to_it(values):
    kept = []

    def double(batch):
        batch.x[0] *= 2
        kept.append(batch)

    assert values.feed_batches(3, double) == 14
    assert [b.x.tolist() for b in kept] == [[2], [6], [14]]


def test_a_callable_may_keep_a_reused_struct_and_write_to_it(values):
    kept = []
    assert values.feed_pointer(lambda p: p.grow() or kept.append(p)) == 6
    assert [p.mass for p in kept] == [2, 6]


def test_objects_of_a_collection_are_yielded_as_themselves(values):
    world = values.new_world()
    for particle in world.all():
        particle.mass = 5
    assert (list(world.all()), world.pointers[0].mass) == (world.pointers, 5)
