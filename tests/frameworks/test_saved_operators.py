"""Operators in pickles, and in programs that another process has saved."""

import functools
import pickle
from pathlib import Path

import jax.numpy as jnp
import pytest
import torch

PRELUDE = """
import functools, pathlib, jax, jax.numpy as jnp, torch
import operators as ops

directory = pathlib.Path({directory!r})


class Torch(torch.nn.Module):
    make = staticmethod(ops.runtime.torch_op)

    def forward(self, x):
        return self.op(x)

    def save(self, name, op):
        self.op = op
        program = torch.export.export(self, (torch.zeros(1),))
        torch.export.save(program, directory / f"{{name}}.pt2")

    def run(self, name):
        return torch.export.load(directory / f"{{name}}.pt2").module()(torch.zeros(1))


class Jax:
    make = staticmethod(ops.runtime.jax_op)

    def save(self, name, op):
        allowed = jax.export.DisabledSafetyCheck.custom_call("dlpackgo.operators")
        program = jax.export.export(jax.jit(op), disabled_checks=[allowed])(jnp.zeros(1))
        (directory / f"{{name}}.jax").write_bytes(program.serialize())

    def run(self, name):
        saved = bytearray((directory / f"{{name}}.jax").read_bytes())
        return jax.export.deserialize(saved).call(jnp.zeros(1))


def outcome(framework, name):
    try:
        return framework.run(name).tolist()[0]
    except Exception as error:
        return "ambiguous" if "several equal objects" in str(error) else "unknown"
"""

SAVE = """
for framework in Torch(), Jax():
    make, twins = framework.make, [ops.Layer(5), ops.Layer(5)]
    made = {
        "plain": make(ops.tiny),
        "constant": make(functools.partial(ops.clamp, high=-4.0)),
        "object": make(ops.Layer(2).apply),
        "absent": make(ops.Layer(3).apply),
        "first": make(twins[0].apply),
        "second": make(twins[1].apply),
        "secret": make(ops.new_secret(7).add),
        "named": make(ops.new_secret(8).add, name="eight"),
    }
    twins[1].bias = 6
    for name, op in made.items():
        framework.save(name, op)
    print(*(outcome(framework, name) for name in made))
"""

LOAD = """
for framework in Torch(), Jax():
    make = framework.make
    for bias, name in (9, None), (9, "nine"), (8, "eight"):
        make(ops.new_secret(bias).add, name=name)
    for bias in 10, 5, 5, 2:
        make(ops.Layer(bias).apply)
    for high in -8.0, -4.0:
        make(functools.partial(ops.clamp, high=high))
    make(ops.tiny)
    names = "plain constant object absent first second secret named".split()
    print(*(outcome(framework, name) for name in names))
"""


def test_a_saved_program_runs_what_it_was_saved_with_or_raises(site, ops, tmp_path):
    prelude = PRELUDE.format(directory=str(tmp_path))
    assert site.run_python(prelude + SAVE).stdout == "0.0 -4.0 2.0 3.0 5.0 6.0 7.0 8.0\n" * 2
    assert (
        site.run_python(prelude + LOAD).stdout == "0.0 -4.0 2.0 unknown ambiguous ambiguous unknown 8.0\n" * 2
    )


def test_the_names_in_saved_programs_stay(ops):
    made = functools.partial(ops.pairs, 4), functools.partial(ops.pairs, 8), ops.Layer(2).apply
    assert [ops.runtime.torch_op(f)._qualname for f in made] == [
        "go_operators::go_pairs_a8e3845194876215",
        "go_operators::go_pairs_efce2e235aaeb11f",
        "go_operators::go_Layer_apply_37f19329f52d9935",
    ]
    assert ops.runtime.jax_op(ops.Layer(2).apply)._op.references[0].split()[1] == "e603985a5dd2ed0a"


@pytest.mark.parametrize(("adapter", "x"), [("torch_op", torch.ones(2)), ("jax_op", jnp.ones(2))])
def test_operators_pickle(ops, adapter, x):
    make = getattr(ops.runtime, adapter)
    assert pickle.loads(pickle.dumps(make(ops.mix))) is make(ops.mix)
    layer = ops.Layer(1)
    copied, op = pickle.loads(pickle.dumps((layer, make(layer.apply))))
    copied.bias = 5
    assert (op(x).tolist(), make(layer.apply)(x).tolist()) == ([7, 7], [3, 3])
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(make(ops.new_secret(1).add))


def test_what_was_stored_opens(ops):
    stored = (Path(__file__).parent / "testdata/operators_v1.pickle").read_bytes()
    for_torch, for_jax = pickle.loads(stored)
    assert (for_torch(torch.ones(1)).tolist(), for_jax(jnp.full(1, 9.0)).tolist()) == ([5], [4])
    with pytest.raises(ValueError, match="format 2; rebuild"):
        ops.runtime._restore_operator(2)
