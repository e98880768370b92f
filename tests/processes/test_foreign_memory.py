"""Memory that is neither Go's nor Python's may go at any time, so results are copies of it."""


def test_results_outlive_a_mapping(script):
    done = script("""
        import numpy as np, pipeline

        mapping = pipeline.new_mapping(4096)
        kept = [mapping.bytes(), mapping.array(), mapping.view(), mapping.tensor()]
        kept += [*mapping.any(), mapping.pixels]
        mapping.visit(kept.append)
        mapping.close()
        print({memoryview(result)[-1] for result in kept}, len(kept))
    """)
    assert done.stdout == "{7} 7\n"


def test_a_write_to_a_mapping_reaches_it_or_raises(script):
    done = script("""
        import pipeline

        mapping = pipeline.new_mapping(16)
        mapping.visit(lambda pixels: pixels.fill(1))
        print(type(raised(mapping.pixels.fill, 2)).__name__, set(mapping.bytes()))
        with pipeline.runtime.no_copies():
            print("not Go's own" in str(raised(mapping.array)))
    """)
    assert done.stdout.splitlines() == ["ValueError {1}", "True"]
