"""A cycle through Go is freed, and a callable that Go can reach is not."""

import pytest

WIDGETS = """
        import gc, weakref, pipeline as p

        clicks = []

        class Widget:
            def __init__(self, name="w", how="on_click"):
                self.name, self.button = name, p.Button()
                self.button.on_click(self.clicked) if how == "on_click" else self.button.tell(self)

            def clicked(self):
                clicks.append(self.name)

        def collect():
            gc.collect()
            p.collect()
            gc.collect()
"""


@pytest.mark.system
def test_a_cycle_through_go_is_freed_by_a_collection(either_script):
    done = either_script(f"""{WIDGETS}
        class Derived(p.Button):
            def __init__(self):
                super().__init__()
                self.on_click(lambda: self.click)

        def crossed():
            a, b = Widget(), Widget()
            a.button.on_click(b.clicked), b.button.on_click(a.clicked)
            return a

        kept = Widget("kept")
        alive = [weakref.ref(make()) for make in (Widget, lambda: Widget(how="tell"), Derived, crossed)]
        gc.collect()
        kept.button.click()
        print([ref() for ref in alive], clicks, sum(type(x) is Widget for x in gc.get_objects()))
    """)
    assert (done.stdout, done.stderr) == ("[None, None, None, None] ['kept'] 1\n", "")


def test_what_go_can_reach_is_not_freed_until_it_cannot(either_script):
    done = either_script(f"""{WIDGETS}
        def chained():
            first, second = Widget("first"), Widget("second")
            first.button.on_click(second.button.click)
            first.button.show()
            return second

        widgets = [Widget("shown"), Widget("handlers"), chained(), Widget("garbage")]
        widgets[0].button.show(), widgets[1].button.show_handlers()
        alive = [weakref.ref(widget) for widget in widgets]
        del widgets
        collect()
        print([ref() is not None for ref in alive])
        p.click_and_hide_all()
        collect()
        print(sorted(clicks), [ref() for ref in alive])
    """)
    assert done.stdout.splitlines() == [
        "[True, True, True, False]",
        "['first', 'handlers', 'second', 'shown'] [None, None, None, None]",
    ]


def test_a_finaliser_can_use_the_cycle_and_put_it_back_in_use(either_script):
    done = either_script(f"""{WIDGETS}
        saved = []

        class Clicking(Widget):
            def __del__(self):
                self.button.click()

        class Saving(Widget):
            def __del__(self):
                saved.append(self)

        class Showing(Widget):
            def __del__(self):
                self.button.show()

        Clicking("clicking"), Saving("saved"), Showing("shown")
        collect()
        saved.pop().button.click()
        p.click_and_hide_all()
        collect()
        print(clicks, sum(isinstance(x, Widget) for x in gc.get_objects()))
    """)
    assert (done.stdout, done.stderr) == ("['clicking', 'saved', 'shown'] 0\n", "")


def test_a_new_object_is_not_taken_for_one_that_was_freed_at_its_address(script):
    done = script(f"""{WIDGETS}
        for i in range(20):
            Widget(i, "tell").button.click()
            gc.collect()
        print(clicks == list(range(20)))
    """)
    assert done.stdout == "True\n"


def test_cycles_do_not_pile_up_between_full_collections(script):
    done = script(f"""{WIDGETS}
        gc.set_threshold(700, 10, 10**6)
        alive = weakref.WeakSet()
        for _ in range(20_000):
            alive.add(Widget())
        print(len(alive) < 10_000)
    """)
    assert done.stdout == "True\n"


def test_threads_make_use_and_collect_cycles_at_once(either_script):
    done = either_script(f"""{WIDGETS}
        def work(thread):
            mine = Widget(thread)
            for i in range(300):
                Widget().button.click()
                mine.button.click()
                if i % 50 == 0:
                    gc.collect()

        in_threads(work, 4)
        print(len(clicks), eventually(lambda: collect() or Widget not in map(type, gc.get_objects())))
    """)
    assert (done.stdout, done.stderr) == ("2400 True\n", "")
