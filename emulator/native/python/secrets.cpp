#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unordered_map.h>
#include <nanobind/stl/vector.h>

#include "instruments/secrets/tracker.h"
#include "machine.h"
#include "python/bindings.h"

namespace nb = nanobind;

namespace hopelab
{
namespace
{

std::size_t index_of(const SecretTracker &tracker, u32 address, u32 size)
{
    const std::size_t at = tracker.shadow.index(address, size);
    if (at == Shadow::kNotRam)
        throw std::out_of_range("the range is not in RAM");
    return at;
}

nb::bytes as_bytes(const std::vector<u8> &bytes)
{
    return nb::bytes(bytes.data(), bytes.size());
}

} // namespace

void bind_secrets(nb::module_ &module)
{
    using Tracker = SecretTracker;
    nb::enum_<Hazard>(module, "Hazard")
        .value("BRANCH", Hazard::Branch)
        .value("CONDITIONAL", Hazard::Conditional)
        .value("ADDRESS", Hazard::Address)
        .value("DIVISION", Hazard::Division);
    nb::enum_<Release::Kind>(module, "ReleaseKind")
        .value("DECLASSIFY", Release::Kind::Declassify)
        .value("ON_ENTRY", Release::Kind::OnEntry)
        .value("ON_RETURN", Release::Kind::OnReturn)
        .value("RESULT", Release::Kind::Result)
        .value("VALUE", Release::Kind::Value);
    nb::class_<Tracker, Instrument>(module, "SecretTracker")
        .def("__init__",
             [](Tracker *self, const Machine &machine, const std::vector<Extent> &functions,
                Label rng_label) { new (self) Tracker(machine.chip.board, functions, rng_label); })
        .def_rw("registers", &Tracker::registers)
        .def_rw("flags", &Tracker::flags)
        .def_ro("released", &Tracker::released)
        .def("record_cycles", &Tracker::record_cycles, nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg())
        .def_ro("exposed", &Tracker::exposed)
        .def_ro("masked", &Tracker::masked)
        .def_ro("inherited", &Tracker::inherited)
        .def_ro("jumps", &Tracker::jumps)
        .def("force", &Tracker::force)
        .def_rw("notes_steering", &Tracker::notes_steering)
        .def("steering",
             [](const Tracker &self) {
                 using Row = std::tuple<u32, std::optional<u32>, Label, bool, bool>;
                 std::map<Tracker::SteeringKey, Row> rows;
                 for (const auto &[key, met] : self.steering)
                     rows[key] = {met.value, met.against, met.label, met.is_jump, met.is_ordered};
                 return rows;
             })
        .def("outcomes",
             [](const Tracker &self) {
                 std::map<u32, u8> by_pc;
                 for (std::size_t halfword = 0; halfword < self.outcomes.size(); halfword++)
                     if (self.outcomes[halfword])
                         by_pc[u32(kFlashStart + 2 * halfword)] = self.outcomes[halfword];
                 return by_pc;
             })
        .def("secret_cycles", [](const Tracker &self) { return as_bytes(self.secret_cycles); })
        .def("reached", [](const Tracker &self) { return as_bytes(self.reached); })
        .def("chain", [](const Tracker &self, u32 context) { return self.calls.chain(context); })
        .def("add_release",
             [](Tracker &self, Release::Kind kind, u32 function, unsigned argument, u32 offset,
                u32 size, nb::bytes value) {
                 const u8 *bytes = static_cast<const u8 *>(value.data());
                 self.add_release(
                     {kind, function, argument, offset, size, {bytes, bytes + value.size()}});
             })
        .def("mark",
             [](Tracker &self, u32 address, u32 size, Label label) {
                 std::fill_n(self.shadow.labels.data() + index_of(self, address, size), size,
                             label);
             })
        .def("labels",
             [](const Tracker &self, u32 address, u32 size) {
                 return nb::bytes(self.shadow.labels.data() + index_of(self, address, size), size);
             })
        .def("writers",
             [](const Tracker &self, u32 address, u32 size) {
                 return nb::bytes(self.shadow.writers.data() + index_of(self, address, size),
                                  size * sizeof(Site));
             })
        .def("hazards", [](const Tracker &self) {
            std::vector<std::tuple<Hazard, u32, u32, Label, u64>> rows;
            for (const auto &[key, sighting] : self.hazards)
                rows.push_back(std::tuple_cat(key, std::tuple(sighting.label, sighting.count)));
            return rows;
        });
}

} // namespace hopelab
