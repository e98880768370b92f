"""Built modules under DataLoader, multiprocessing and Dask, with nothing of ours in between."""

import pytest

pytestmark = pytest.mark.host_only

METHODS = ["fork", "forkserver", "spawn"]

# A worker that was not forked imports torch again, which takes seconds, and so does its exit.
LOADER = """
        import multiprocessing, torch, pipeline
        from torch.utils.data import DataLoader, Dataset, IterableDataset, get_worker_info

        class Samples(Dataset):
            def __len__(self):
                return 40

            def __getitem__(self, index):
                assert isinstance(raised(pipeline.peek, None), pipeline.runtime.GoPanic)
                return torch.from_dlpack(pipeline.sample(index, 8)), get_worker_info().id

        multiprocessing.set_forkserver_preload(["__main__", "torch", "pipeline"])
"""


@pytest.mark.parametrize(
    ("method", "epochs"),
    [("fork", 20), ("forkserver", 20), ("spawn", 2), pytest.param("spawn", 20, marks=pytest.mark.exhaustive)],
)
def test_a_data_loader_gives_the_right_values_in_every_epoch(script, method, epochs):
    done = script(
        f"""{LOADER}
        if __name__ == "__main__":
            churn = pipeline.start_churn()
            want = 1000 * torch.arange(40.0)[:, None] + torch.arange(8.0)
            loader = DataLoader(Samples(), batch_size=4, num_workers=2, multiprocessing_context={method!r})
            for _ in range({epochs}):
                rounds = churn.rounds()
                values, workers = map(torch.cat, zip(*loader))
                busy = eventually(lambda: churn.rounds() > rounds)
                print(torch.equal(values, want), workers.unique().tolist(), busy)
        """,
        timeout=900,
    )
    assert done.stdout.splitlines() == ["True [0, 1] True"] * epochs


def test_forked_loader_workers_iterate_and_report_errors(script):
    done = script(f"""{LOADER}
        class Stream(IterableDataset):
            def __iter__(self):
                return pipeline.labelled(2)

        class Inherited(Samples):
            tally = pipeline.new_tally(None)

            def __getitem__(self, index):
                return self.tally.total()

        class Prepared(Samples):
            box = pipeline.Box(right=2, bottom=3)
            tally = pipeline.runtime.PerProcess(pipeline.new_tally, None)

            def __getitem__(self, index):
                return self.box.area() + self.tally.total()

        class Failing(Samples):
            def __getitem__(self, index):
                return pipeline.fail(1)

        class Missing(Samples):
            def __getitem__(self, index):
                return pipeline.load("missing")

        class Crashing(Samples):
            def __getitem__(self, index):
                return pipeline.peek(None)

        def load(dataset):
            return list(DataLoader(dataset, batch_size=None, num_workers=2, multiprocessing_context="fork"))

        print([(x.tolist(), y) for x, y in load(Stream())])
        print("create it in the worker" in str(raised(load, Inherited())), set(load(Prepared())))
        print(type(raised(load, Failing())).__name__, type(raised(load, Crashing())).__name__)
        print(isinstance(raised(load, Missing()), FileNotFoundError))
    """)
    assert done.stdout.splitlines() == [
        str([([0.0, 1.0], 0)] * 2 + [([1000.0, 1001.0], 1)] * 2),
        "True {6}",
        "ErrEmpty GoPanic",
        "True",
    ]


@pytest.mark.parametrize("method", METHODS)
def test_a_pool_takes_functions_and_tensors_and_gives_back_tensors_and_errors(script, method):
    done = script(f"""
        import multiprocessing, pipeline

        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                tensors = pool.starmap(pipeline.sample, [(i, 2) for i in range(3)])
                print([t.tolist() for t in tensors], pool.map(pipeline.sum, tensors))
                for function, argument in (pipeline.fail, 1), (pipeline.peek, None):
                    print(type(raised(pool.apply, function, [argument])).__name__)
    """)
    assert done.stdout.splitlines() == [
        "[[0.0, 1.0], [1000.0, 1001.0], [2000.0, 2001.0]] [1.0, 2001.0, 4001.0]",
        "ErrEmpty",
        "GoPanic",
    ]


def test_a_dask_cluster_runs_the_same_function(script):
    done = script(
        """
        import pipeline

        if __name__ == "__main__":
            from distributed import Client, LocalCluster

            with (
                LocalCluster(
                    n_workers=2,
                    threads_per_worker=2,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    local_directory=os.getcwd(),
                ) as cluster,
                Client(cluster, timeout=120) as client,
            ):
                first, second = client.nthreads()
                samples = client.map(pipeline.sample, range(3), n=2, workers=[first])
                print([t.tolist() for t in client.gather(samples)])
                print(client.gather(client.map(pipeline.sum, samples, workers=[second])))
                large = client.submit(pipeline.filled, 8 * MB, 3).result()
                print(large.sum(), not large.flags.writeable)
                print(client.submit(pipeline.sum, client.scatter([pipeline.sample(5, 2)])[0]).result())
                for function, argument in (pipeline.fail, 1), (pipeline.peek, None):
                    print(type(raised(client.submit(function, argument).result)).__name__)
        """,
        timeout=300,
    )
    assert done.stdout.splitlines() == [
        "[[0.0, 1.0], [1000.0, 1001.0], [2000.0, 2001.0]]",
        "[1.0, 2001.0, 4001.0]",
        f"{3 * 8 * 1024} False",
        "10001.0",
        "ErrEmpty",
        "GoPanic",
    ]
