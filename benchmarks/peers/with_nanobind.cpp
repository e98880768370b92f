// The benchmark's functions, bound with nanobind.

#include <nanobind/make_iterator.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <numeric>
#include <ranges>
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

struct Tally {
    int64_t total = 0;
};

struct Point {
    double x, y;
};

std::vector<Point> points(size_t n) {
    std::vector<Point> all(n);
    for (size_t i = 0; i < n; i++) {
        all[i] = {double(i), double(i)};
    }
    return all;
}

double sum_points(const std::vector<Point> &all) {
    return std::accumulate(all.begin(), all.end(), 0.0, [](double sum, Point p) { return sum + p.x + p.y; });
}

double integrate(const std::function<double(double)> &f, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        sum += f(double(i));
    }
    return sum;
}

auto count(int64_t n) {
    auto numbers = std::views::iota(int64_t{0}, n);
    return nb::make_iterator(nb::type<Tally>(), "Numbers", numbers.begin(), numbers.end());
}

} // namespace

NB_MODULE(with_nanobind, m) {
    // Without noconvert, an array of another dtype or layout would be converted instead of refused.
    auto exact = nb::arg().noconvert();
    nb::call_guard<nb::gil_scoped_release> released;
    m.def("empty", [] {}, released);
    m.def("add", add, exact, exact, exact, released);
    m.def("add_new_numpy", add_new<nb::numpy>, exact, exact);
    m.def("add_new_torch", add_new<nb::pytorch>, exact, exact);

    nb::class_<Tally>(m, "Tally")
        .def(nb::init<>())
        .def_rw("total", &Tally::total)
        .def("add", [](Tally &t, int64_t n) { t.total += n; }, released);
    nb::class_<Point>(m, "Point").def_rw("x", &Point::x).def_rw("y", &Point::y);
    m.def("new_tally", [] { return Tally{}; }, released);
    m.def("points", points, released);
    m.def("sum_points", sum_points, released);
    m.def("echo_words", [](std::vector<std::string> words) { return words; }, released);
    m.def(
        "total", [](const std::vector<double> &x) { return std::accumulate(x.begin(), x.end(), 0.0); },
        released);
    m.def("integrate", integrate, released);
    m.def("count", count);
}
