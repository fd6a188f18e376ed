#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "instruments/adc.h"
#include "instruments/power_probe.h"
#include "instruments/profiler.h"
#include "instruments/wire_probe.h"
#include "python/bindings.h"

namespace nb = nanobind;

namespace hopelab
{
namespace
{

template <class T> using Array = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// Python allocates each result, so that no array points into a buffer that may grow.
template <class T> T *checked(const PowerProbe &probe, Array<T> &out)
{
    if (out.size() != probe.record().length)
        throw std::invalid_argument("the array's length is not the trace's");
    return out.data();
}

void bind_power_probe(nb::module_ &module)
{
    nb::enum_<Latches>(module, "Latches")
        .value("NONE", Latches::None)
        .value("USUAL", Latches::Usual)
        .value("STRICT", Latches::Strict);
    nb::class_<LeakageModel>(module, "LeakageModel")
        .def_ro("name", &LeakageModel::name)
        .def_ro("abbreviation", &LeakageModel::abbreviation)
        .def_ro("version", &LeakageModel::version)
        .def_ro("highest_level", &LeakageModel::highest_level)
        .def_ro("levels_per_bit", &LeakageModel::levels_per_bit)
        .def_ro("latches", &LeakageModel::latches)
        .def_ro("shows_transitions", &LeakageModel::shows_transitions);
    module.def("leakage_models", [] {
        std::vector<LeakageModel> models;
        for (const LeakageModel *model : kLeakageModels)
            models.push_back(*model);
        return models;
    });
    nb::class_<PowerProbe, Instrument>(module, "PowerProbe")
        .def(nb::init<const LeakageModel &>())
        .def("clear", &PowerProbe::clear)
        .def_prop_ro("length", [](PowerProbe &probe) { return probe.record().length; })
        .def_prop_ro("window_starts",
                     [](PowerProbe &probe) { return probe.record().window_starts; })
        .def(
            "copy_levels",
            [](PowerProbe &probe, Array<i16> out) {
                std::copy_n(probe.record().levels.data(), out.size(), checked(probe, out));
            },
            nb::arg().noconvert())
        .def(
            "copy_pcs",
            [](PowerProbe &probe, Array<u32> out) {
                std::copy_n(probe.record().pcs.data(), out.size(), checked(probe, out));
            },
            nb::arg().noconvert());
    module.def(
        "digitise",
        [](Array<i16> levels, float noise, float gain, float offset, unsigned bits, u64 seed) {
            const nb::gil_scoped_release unlocked;
            digitise(levels.data(), 0, levels.size(), {noise, gain, offset, bits}, seed);
        },
        nb::arg().noconvert(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

template <class T> nb::bytes bytes_of(const std::vector<T> &items)
{
    return nb::bytes(items.data(), items.size() * sizeof(T));
}

void bind_wire_probe(nb::module_ &module)
{
    module.def("leakage_terms", [] {
        std::vector<const char *> names;
        for (const TermFacts &term : kTerms)
            names.push_back(term.name);
        return names;
    });
    nb::class_<WireProbe, Instrument>(module, "WireProbe")
        .def("__init__",
             [](WireProbe *probe, bool strict, nb::bytes chosen, std::size_t most) {
                 const u8 *first = static_cast<const u8 *>(chosen.data());
                 new (probe) WireProbe(strict, {first, first + chosen.size()}, most);
             })
        .def_ro("complete", &WireProbe::complete)
        .def("rewind", &WireProbe::rewind)
        .def("bundles", [](const WireProbe &probe) { return bytes_of(probe.bundles); })
        .def("wires", [](const WireProbe &probe) { return bytes_of(probe.wires); })
        .def(
            "count",
            [](const WireProbe &probe, Array<i16> counts, i16 sign) {
                if (counts.size() != 32 * probe.wires.size())
                    throw std::invalid_argument("the array needs 32 counts for each bundle");
                probe.count(counts.data(), sign);
            },
            nb::arg().noconvert(), nb::arg());
}

void bind_profiler(nb::module_ &module)
{
    nb::class_<Profiler, Instrument>(module, "Profiler")
        .def(nb::init<const std::vector<std::pair<u32, u32>> &>())
        .def("functions",
             [](const Profiler &profiler) {
                 std::vector<std::tuple<u64, u64, u64>> rows;
                 for (const FunctionCost &cost : profiler.functions())
                     rows.emplace_back(cost.calls, cost.own_cycles, cost.inclusive_cycles);
                 return rows;
             })
        .def("instructions", [](const Profiler &profiler) {
            std::vector<std::tuple<u32, u64, u64>> rows;
            for (const auto &[pc, cost] : profiler.instructions())
                rows.emplace_back(pc, cost.executions, cost.cycles);
            return rows;
        });
}

} // namespace

void bind_instruments(nb::module_ &module)
{
    bind_power_probe(module);
    bind_wire_probe(module);
    bind_profiler(module);
}

} // namespace hopelab
