#include "python/bindings.h"

NB_MODULE(_native, module)
{
    nanobind::set_leak_warnings(false); // Python's caches hold boards until the process ends
    hopelab::bind_machine(module);
    hopelab::bind_flows(module);
    hopelab::bind_instruction_order(module);
    hopelab::bind_instruments(module);
    hopelab::bind_lanes(module);
    hopelab::bind_secrets(module);
    hopelab::bind_sanitiser(module);
}
