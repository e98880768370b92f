"""Live views of the containers that Go holds."""

import copy
import gc
import operator
import pickle
import random
from collections.abc import MutableMapping, MutableSequence, MutableSet

import numpy as np
import pytest


def store_of(values):
    return values.Store(words=["a", "b"], scores={"a": 1}, seen={1}, groups={"g": ["a"]})


@pytest.mark.parametrize(
    ("field", "kind", "plain"),
    [
        ("words", MutableSequence, ["a", "b"]),
        ("scores", MutableMapping, {"a": 1}),
        ("seen", MutableSet, {1}),
        ("groups", MutableMapping, {"g": ["a"]}),
    ],
)
def test_a_view_passes_for_the_plain_container(values, field, kind, plain):
    view = getattr(store_of(values), field)
    assert (isinstance(view, kind), view == plain, plain == view, view != plain) == (True, True, True, False)
    assert (repr(view), str(view), view != type(plain)()) == (repr(plain), str(plain), True)
    for twin in (copy.copy(view), copy.deepcopy(view), pickle.loads(pickle.dumps(view)), view.copy()):
        assert (type(twin), twin) == (type(plain), plain)
    with pytest.raises(TypeError, match="unhashable"):
        hash(view)


def test_a_deep_copy_is_plain_all_through(values):
    assert type(copy.deepcopy(store_of(values).groups)["g"]) is list


def outcome(operation, container):
    try:
        return operation(container)
    except (IndexError, KeyError, ValueError) as error:
        return next(kind for kind in (IndexError, KeyError, ValueError) if isinstance(error, kind))


def list_operation(rng, item, key=None):
    """Return one that takes a list, and gives what can be compared."""
    i, times = rng.randint(-7, 7), rng.randint(0, 2)
    cut = slice(
        *(rng.choice([None, rng.randint(-9, 9)]) for _ in "ab"), rng.choice([None, None, 1, -1, 2, -3])
    )
    new, backwards = [rng.randrange(9) for _ in range(rng.randint(1, 4))], rng.random() < 0.5
    return rng.choice(
        [
            lambda s: s.append(item(new[0])),
            lambda s: s.extend(map(item, new)),
            lambda s: s.insert(i, item(new[0])),
            lambda s: s.pop(),
            lambda s: s.pop(i),
            lambda s: s.remove(item(new[0])),
            lambda s: s.reverse(),
            lambda s: s.sort(key=key, reverse=backwards),
            lambda s: s.clear() if i == 0 else None,
            lambda s: operator.setitem(s, i, item(new[0])),
            lambda s: operator.setitem(s, cut, map(item, new)),
            lambda s: operator.delitem(s, i),
            lambda s: operator.delitem(s, cut),
            lambda s: operator.iadd(s, list(map(item, new))) is s,
            lambda s: key or operator.imul(s, times) is s,
            lambda s: (s[i], s[cut]),
            lambda s: s.index(item(new[0]), i),
            lambda s: (len(s), bool(s), s.count(item(new[0])), item(new[0]) in s, list(reversed(s))),
            lambda s: (s + s[:1], s[:1] + s, s * times, key or s < ["5"]),
        ]
    )


def dict_operation(rng):
    key, other, x = rng.choice("abcdef"), rng.choice("abcdef"), rng.randrange(9)
    return rng.choice(
        [
            lambda d: operator.setitem(d, key, x),
            lambda d: operator.delitem(d, key),
            lambda d: d[key],
            lambda d: d.pop(key),
            lambda d: d.pop(key, None),
            lambda d: d.setdefault(key, x),
            lambda d: d.update({key: x}, **{other: 0}),
            lambda d: d.update([(key, x)]),
            lambda d: d.update([d.popitem()]),
            lambda d: d.clear() if x == 0 else None,
            lambda d: operator.ior(d, {key: x}) is d,
            lambda d: (len(d), key in d, x in d, d.get(key), d.get(x, 1), d | {key: x}, {key: x} | d),
            lambda d: (
                sorted(d),
                sorted(d.values()),
                sorted(d.items()),
                d.keys() & {key},
                (key, x) in d.items(),
            ),
        ]
    )


def set_operation(rng):
    x, other = rng.randrange(8), {rng.randrange(8) for _ in range(3)}
    in_place = rng.choice([operator.ior, operator.iand, operator.isub, operator.ixor])
    binary = getattr(operator, rng.choice(["or_", "and_", "sub", "xor", "le", "lt", "ge", "gt", "eq"]))
    methods = "update difference_update intersection_update symmetric_difference_update union intersection"
    method = rng.choice(f"{methods} difference symmetric_difference issubset issuperset isdisjoint".split())
    return rng.choice(
        [
            lambda s: s.add(x),
            lambda s: s.discard(x),
            lambda s: s.remove(x),
            lambda s: s.add(s.pop()),
            lambda s: s.clear() if x == 0 else None,
            lambda s: in_place(s, other) is s,
            lambda s: in_place(s, s) is s if x == 1 else None,
            lambda s: (binary(s, other), binary(other, s)),
            lambda s: getattr(s, method)(list(other)),
            lambda s: (len(s), x in s, float(x) in s, "x" in s, sorted(s)),
        ]
    )


def as_go_shows(words, scores, seen, items):
    entries = [f"{key}:{x}" for key, x in sorted(scores.items())]
    lists = words, entries, map(str, sorted(seen)), (f"{p.mass:g}" for p in items)
    return "[{}] map[{}] [{}] [{}]".format(*map(" ".join, lists))


@pytest.mark.parametrize("seed", range(20))
def test_any_operations_agree_with_the_plain_container_and_with_go(values, seed):
    rng, store = random.Random(seed), values.Store()
    plain = {"words": [], "scores": {}, "seen": set(), "items": []}
    kept = {field: getattr(store, field) for field in plain}
    operations = {
        "words": lambda: list_operation(rng, str),
        "scores": lambda: dict_operation(rng),
        "seen": lambda: set_operation(rng),
        "items": lambda: list_operation(rng, values.Particle, operator.attrgetter("mass")),
    }
    twins = []  # an element that was read from the view, and its counterpart in the list
    for _ in range(500):
        field = rng.choice(list(plain))
        operation, view = operations[field](), rng.choice([kept[field], getattr(store, field)])
        assert outcome(operation, view) == outcome(operation, plain[field])
        if plain["items"] and rng.random() < 0.2:
            at = rng.randrange(len(plain["items"]))
            source = rng.choice([store.items, list(store.items)])  # a loop reads in another way
            twins = [*twins[-9:], (source[at], plain["items"][at])]
        if twins and rng.random() < 0.5:
            ours, theirs = rng.choice(twins)
            ours.mass = theirs.mass = rng.randrange(9)
        assert (view, store.show()) == (plain[field], as_go_shows(**plain))
        assert [ours.mass for ours, _ in twins] == [theirs.mass for _, theirs in twins]


def test_a_refused_item_changes_nothing(values):
    store = store_of(values)
    for write in (
        lambda: store.words.extend(["c", 1]),
        lambda: operator.setitem(store.words, slice(None), [1]),
        lambda: store.scores.update(b=2, c="three"),
        lambda: store.seen.update([2, "x"]),
    ):
        with pytest.raises(TypeError, match=r"Store\.\w+ argument '(value|key)': want an? (str|int)"):
            write()
    assert store == store_of(values)


def test_a_tuple_is_a_key_of_any_type(values):
    store = values.Store(by_any={(1, "a"): 1})
    store.by_any[2, "b"] = store.by_any[1, "a"] + 1
    assert (store.by_any, [] in store.by_any) == ({(1, "a"): 1, (2, "b"): 2}, False)


def test_an_array_keeps_its_length(values):
    store = values.Store()
    store.pair[:] = "ba"
    store.pair.sort()
    for resize in (lambda: store.pair.append("c"), store.pair.pop, store.pair.clear):
        with pytest.raises(ValueError, match="always has 2 items"):
            resize()
    assert store.pair == ["a", "b"]


def test_containers_inside_containers_and_interfaces_are_live(values):
    store = values.new_store()
    store.groups.setdefault("g", []).append("a")
    store.groups["g"] += ["b"]
    store.bodies["b"] = values.Body()
    store.bodies["b"].tags.append("t")
    store.attrs["names"].append("b")
    store.attrs["at"].x = 5
    store.boxed = {"rows": [[1]]}
    store.boxed["rows"][0].append(2)
    store.maybe = []
    store.maybe.append("m")
    store.hidden[0].n = 7
    store.hidden.append(store.hidden[0])
    assert (store.groups, store.bodies["b"].tags, store.boxed) == (
        {"g": ["a", "b"]},
        ["t"],
        {"rows": [[1, 2]]},
    )
    assert (store.attrs["names"], store.attrs["at"].x, store.maybe) == (["a", "b"], 5, ["m"])
    assert [item.n for item in store.hidden] == [7, 7]


def test_go_takes_a_view_back_as_it_is(values):
    store = values.new_store()
    attrs = store.attrs
    attrs["new"] = 1
    store.attrs = attrs
    store.boxed = attrs
    types = {"at": "values.Vec", "names": "[]string", "new": "int", "small": "int8"}
    assert values.types_in(store.attrs) == values.types_in(store.boxed) == types
    store.words = ["a"]
    assert (store.has(store.words), store.has(["a"])) == (True, False)


def test_a_view_of_another_type_is_converted_and_written_back(values):
    store = store_of(values)
    values.shout(store.words)
    assert (store.words, values.smallest(store.words)) == (["A", "b"], "A")


SWAPS = {
    "structs": ("a", "b", lambda m, x: m.Particle(x)),
    "slices": ("left", "right", lambda m, x: [str(x)]),
    "maps": ("up", "down", lambda m, x: {"k": x}),
    "arrays": ("u", "v", lambda m, x: [x, x]),
    "structs with parts": ("first", "second", lambda m, x: m.Body([x, x], [str(x)])),
    "interfaces": ("metric", "backup", lambda m, x: m.Weighted(x)),
}


@pytest.mark.parametrize("kind", SWAPS)
def test_fields_swap(values, kind):
    left, right, make = SWAPS[kind]
    duo = values.Duo(**{left: make(values, 1), right: make(values, 2)})
    one, two = getattr(duo, left), getattr(duo, right)
    setattr(duo, left, two)
    setattr(duo, right, one)
    assert duo == values.Duo(**{left: make(values, 2), right: make(values, 1)})
    assert np.all(one == make(values, 1)) and np.all(two == make(values, 2))


def test_variables_elements_and_entries_swap(values):
    near, far = values.near(), values.far()
    values.set_near(far)
    values.set_far(near)
    assert (values.near().x, values.far().x) == (far.x, near.x) and near.x != far.x
    store = values.Store(items=[values.Particle(1), values.Particle(2)], groups={"a": ["1"], "b": ["2"]})
    store.items[0], store.items[1] = store.items[1], store.items[0]
    store.groups["a"], store.groups["b"] = store.groups["b"], store.groups["a"]
    assert ([p.mass for p in store.items], store.groups) == ([2, 1], {"a": ["2"], "b": ["1"]})


def test_what_was_read_from_inside_a_field_stays_as_it_was(values):
    duo = values.Duo(first=values.Body([1, 2], ["a"]))
    body, tags, at = duo.first, duo.first.tags, duo.first.at
    tail = at[1:]
    duo.first = values.Body()
    tags.append("b")
    assert (body.tags, body.at.tolist(), at.tolist(), duo.first) == (
        ["a", "b"],
        [1, 2],
        [1, 2],
        values.Body(),
    )
    del duo, body, tags, at
    gc.collect()
    assert tail.sum() == 0  # a slice of the array still lies over the field, which it keeps alive


def test_assigning_a_field_to_itself_keeps_what_was_read_live(values):
    duo = values.Duo()
    left, u = duo.left, duo.u
    duo.left += ["a"]
    duo.u += 1
    left.append("b")
    u[0] = 5
    assert (duo.left, duo.u.tolist()) == (["a", "b"], [5, 1])


def test_an_assigned_slice_is_the_fields_own(values):
    duo = values.Duo(left=["a"])
    duo.left.append("b")
    duo.right = duo.left
    del duo.left[0]
    duo.right.append("c")
    assert (duo.left, duo.right) == (["b"], ["a", "b", "c"])


def test_a_write_that_could_not_reach_go_raises(values):
    store = values.Store(items=[values.Particle(1)], bodies={"b": values.Body(tags=["a"])})
    item, body, tags = store.items[0], store.bodies["b"], store.bodies["b"].tags
    with pytest.raises(ValueError, match="read-only"):
        body.at[0] = 1
    store.regrow()
    store.forget("b")
    for write in (item.grow, lambda: setattr(item.at, "x", 1), lambda: setattr(body, "tags", []), tags.clear):
        with pytest.raises(ValueError, match="would not reach Go"):
            write()
    assert (item, tags, store.bodies) == (values.Particle(1), ["a"], {})


def test_the_structs_of_a_result_are_gos_own(values):
    store = values.Store(items=[values.Particle(1)])
    heavy = store.heavy()
    heavy[0].mass = 5
    assert (type(heavy), store.items[0].mass) == (list, 5)


def test_they_keep_their_values_when_python_changes_the_slice(values):
    store = values.Store()
    store.items.extend(map(values.Particle, range(4)))
    heavy = store.heavy()
    for i, particle in enumerate(reversed(heavy)):
        store.items[i] = particle
    assert [[p.mass for p in items] for items in (heavy, store.items)] == [[0, 1, 2, 3], [3, 2, 1, 0]]
    heavy = store.heavy()
    del store.items[1]
    heavy[2].mass = 7
    assert [[p.mass for p in items] for items in (heavy, store.items)] == [[3, 2, 7, 0], [3, 7, 0]]


def test_a_slice_that_go_has_kept_is_not_spoiled(values):
    store = values.Store()
    store.words.extend("abc")
    other = values.sharing(store.words, None)
    del store.words[1]
    assert (store.words, other.words) == (["a", "c"], ["a", "b", "c"])


def test_a_loop_sees_the_changes_that_it_makes(values):
    def walk(words):
        for i, word in enumerate(words):
            yield word
            if i + 1 < len(words):
                words[i + 1] += word[-1]
            if i % 7 == 0 and i < 600:
                words.append("x")
            if i % 11 == 0:
                del words[0]

    words = list(map(str, range(600)))
    assert list(walk(values.Store(words=words).words)) == list(walk(words))

    scores, seen = values.Store(scores={"a": 1, "b": 2, "c": 3}).scores, []
    for key, score in scores.items():
        seen.append((key, score))
        scores.pop("b", None)
        scores.update(c=9, d=4)
    assert seen == [("a", 1), ("c", 9)]


def test_a_named_map_is_live_wherever_it_comes_from(values):
    store, made = values.Store(), values.Index({"a": [0]})
    for index in (store.index, made, values.indexes(0, print)):
        index.add("b", 1)
        index["b"][0] = 2
        assert (type(index), index["b"].tolist()) == (values.Index, [2])
    twin = values.Index(made)
    twin.clear()
    assert (list(store.index), list(made), type(copy.deepcopy(made))) == (["b"], ["a", "b"], values.Index)


def test_slices_that_come_from_one_do_not_spoil_each_other(values):
    words = values.Words()
    for word in "abc":
        words.push(word)
    one, other = words.with_("1"), words.with_("2")
    rest = words.rest()
    del words[1]
    rest.append("d")
    assert (words, rest, one, other) == (["a", "c"], ["b", "c", "d"], [*"abc1"], [*"abc2"])


def test_a_callable_gets_a_view(values):
    assert values.edit_own_words(lambda words: words.sort()) == "ab"
    assert values.edit_own_words(lambda words: words.append(words.pop(0))) == "ab"
    with pytest.raises(ValueError, match="changed its length from 2 to 3"):
        values.edit_own_words(lambda words: words.push("c"))
    kept = []
    final = values.indexes(2, lambda index: index.add("seen", 1) or kept.append(index))
    assert ([index["step"][0] for index in kept], final["seen"].tolist()) == ([0, 1], [1, 1])
    for write in (kept[0].clear, lambda: kept[0].add("late", 1)):
        with pytest.raises(ValueError, match="would not reach Go"):
            write()


def test_a_python_handler_sets_a_header_and_reads_a_body(values):
    class Echo:
        def serve_http(self, w, request):
            request.header.set("Accept", "a/b")
            w.header().set("Content-Type", request.header["Accept"][0])
            w.write(request.body.read().upper())

    assert values.post(Echo(), "body") == ("a/b", "BODY")


def test_an_element_keeps_its_hash_when_it_moves(values):
    store = values.Store(mailboxes=[values.new_mailbox()])
    names = {store.mailboxes[0]: "first"}
    store.mailboxes.insert(0, values.new_mailbox())
    assert [names.get(box) for box in store.mailboxes] == [None, "first"]


@pytest.mark.host_only
def test_a_method_of_an_entry_may_wait_for_another_thread(site, values):
    site.run_python(
        """
        import threading, values

        store = values.Store(by_owner={"a": values.new_mailbox()})
        sender = threading.Timer(0.05, lambda: store.by_owner["a"].send(7))
        sender.start()
        store.by_owner["a"].receive()
        sender.join()
        assert store.by_owner["a"].last == 7
        """
    )


@pytest.mark.host_only
def test_views_take_turns_with_the_object_that_holds_them(site, values):
    site.run_python(
        """
        import functools, threading, values

        store = values.Store(scores={}, bodies={"b": values.Body()})
        others = values.Store(scores=store.scores), values.sharing([], store.scores), values.Store()
        others[2].share(store.scores)
        body = store.bodies["b"]

        def write():
            scores = store.scores
            for i in range(300):
                scores[str(i % 50)] = i
                scores.pop(str(i % 7), None)
                store.bodies[str(i)] = body

        def read():
            for _ in range(300):
                assert all(isinstance(score, int) for _, score in store.scores.items())
                body.tags.append("t")

        def churn(holder):
            for _ in range(100):
                holder.churn()

        jobs = [write, read, read, *(functools.partial(churn, holder) for holder in (store, *others))]
        threads = [threading.Thread(target=job) for job in jobs]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert len(store.bodies["b"].tags) == 600
        """
    )


@pytest.mark.host_only
def test_numbers_are_views_in_a_wheel_that_returns_lists(site):
    lists = site.load(["./tests/fixtures/values", "--directive", "* returns list"], name="lists")
    duo, world = lists.Duo(u=[1, 2], v=[3, 4]), lists.new_world()
    duo.u, duo.v = duo.v, duo.u
    duo.u[0] = 9
    world.grid[0].append(5)
    world.corners[0][1] = 2
    assert (duo.u, duo.v, world.grid, world.corners) == ([9, 4], [1, 2], [[1, 5], [2]], [[0, 2]])
    lists.add(world.grid[0], 1)
    assert (world.grid[0], world.spread) == ([2, 6], ((1, 2), (2, 3)))
