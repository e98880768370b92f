// The benchmark's functions, bound with nanobind.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <stdexcept>

namespace nb = nanobind;

namespace {

using In = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;
using Out = nb::ndarray<float, nb::c_contig, nb::device::cpu>;

void sum(const float *a, const float *b, float *out, size_t n) {
    for (size_t i = 0; i < n; i++) {
        out[i] = a[i] + b[i];
    }
}

// Arrays come by reference: dropping a copy without the GIL would have to take it again.
void add(const In &a, const In &b, const Out &out) {
    size_t n = a.size();
    if (b.size() != n || out.size() != n) {
        throw std::invalid_argument("lengths differ");
    }
    sum(a.data(), b.data(), out.data(), n);
}

template <typename Framework> nb::ndarray<Framework, float, nb::ndim<1>> add_new(const In &a, const In &b) {
    size_t n = a.size();
    if (b.size() != n) {
        throw std::invalid_argument("lengths differ");
    }
    float *out;
    {
        nb::gil_scoped_release released;
        out = new float[n];
        sum(a.data(), b.data(), out, n);
    }
    nb::capsule owner(out, [](void *data) noexcept { delete[] static_cast<float *>(data); });
    return {out, {n}, owner};
}

} // namespace

NB_MODULE(with_nanobind, m) {
    // Without noconvert, an array of another dtype or layout would be converted instead of refused.
    auto exact = nb::arg().noconvert();
    m.def("empty", [] {}, nb::call_guard<nb::gil_scoped_release>());
    m.def("add", add, exact, exact, exact, nb::call_guard<nb::gil_scoped_release>());
    m.def("add_new_numpy", add_new<nb::numpy>, exact, exact);
    m.def("add_new_torch", add_new<nb::pytorch>, exact, exact);
}
