"""A side stream writes late. A consumer reads the new values, and the old ones if ordering is taken out.

Each race runs twice: once with no delay, because loading a kernel or allocating memory can wait for
the whole device, which would hide it. torch's side streams do not wait for the default stream.
"""

import pytest

N = 1024
DELAY = 2_000_000_000  # GPU cycles: about a second


def race(torch, read):
    """Return the values that read(x, out, writer, reader) leaves in out, while x goes from 0 to 1."""
    writer, reader = torch.cuda.Stream(), torch.cuda.Stream()
    x, out = torch.empty(N, device="cuda"), torch.empty(N, device="cuda")
    for delay in (1, DELAY):
        x.fill_(0)
        out.fill_(0)
        torch.cuda.synchronize()
        with torch.cuda.stream(writer):
            torch.cuda._sleep(delay)
            x.fill_(1)
        read(x, out, writer, reader)
        torch.cuda.synchronize()
    return set(out.tolist())


@pytest.mark.parametrize(("ordered", "expected"), [(True, {1}), (False, {0})])
def test_an_export_waits_for_the_stream_that_it_came_on(dlpackgo, torch, ordered, expected):
    def read(x, out, writer, reader):
        with torch.cuda.stream(writer):
            t = dlpackgo.from_dlpack(x)
        with torch.cuda.stream(reader):
            capsule = t.__dlpack__(stream=reader.cuda_stream if ordered else -1)
            torch.add(torch.from_dlpack(capsule), 0, out=out)

    assert race(torch, read) == expected


@pytest.mark.parametrize("convert", ["table", "__dlpack__"])
def test_torch_gets_data_that_is_ready_on_its_current_stream(dlpackgo, torch, convert):
    def read(x, out, writer, reader):
        with torch.cuda.stream(writer):
            t = dlpackgo.from_dlpack(x)
        with torch.cuda.stream(reader):
            torch.add(t.torch() if convert == "table" else torch.from_dlpack(t), 0, out=out)

    assert race(torch, read) == {1}


@pytest.mark.parametrize("copy", [None, True])
def test_a_stream_that_we_send_is_honoured(dlpackgo, torch, copy):
    def read(x, out, writer, reader):
        with torch.cuda.stream(writer):
            t = dlpackgo.from_dlpack(x, stream=reader.cuda_stream, copy=copy)
        with torch.cuda.stream(reader):
            torch.add(torch.from_dlpack(t.__dlpack__(stream=-1)), 0, out=out)

    assert race(torch, read) == {1}


@pytest.mark.parametrize(("ordered", "expected"), [(True, {1}), (False, {0})])
def test_go_launches_on_torchs_current_stream(gokernel, torch, ordered, expected):
    def read(x, out, writer, reader):
        with torch.cuda.stream(writer if ordered else reader):
            gokernel.axpy(1, x, out)

    assert race(torch, read) == expected


@pytest.mark.parametrize(("ordered", "expected"), [(True, {1}), (False, {0})])
def test_an_operator_runs_on_torchs_current_stream(gokernel, torch, ordered, expected):
    axpy = gokernel.runtime.torch_op(gokernel.axpy)

    def read(x, out, writer, reader):
        with torch.cuda.stream(writer if ordered else reader):
            axpy(1.0, x, out)

    assert race(torch, read) == expected


def test_an_operators_result_is_ready_on_torchs_current_stream(gokernel, torch):
    scaled = gokernel.runtime.torch_op(gokernel.scaled)

    def read(x, out, writer, reader):
        with torch.cuda.stream(writer):
            torch.add(scaled(2.0, x), 0, out=out)

    assert race(torch, read) == {2}


def test_go_waits_for_an_argument_from_another_stream(gokernel, torch):
    def read(x, out, writer, reader):
        with torch.cuda.stream(writer):
            t = gokernel.runtime.from_dlpack(x)
        with torch.cuda.stream(reader):
            gokernel.axpy(1, t, out)

    assert race(torch, read) == {1}


def test_a_copy_to_the_host_waits(dlpackgo, torch):
    copies = []

    def read(x, out, writer, reader):
        with torch.cuda.stream(writer):
            t = dlpackgo.from_dlpack(x)
        copies.append(dlpackgo.from_dlpack(t, device="cpu").tolist())

    race(torch, read)
    assert copies[-1] == [1] * N
