#include "instruments/secrets/propagation.h"

#include "interpreter.h"

namespace hopelab
{

Stop SecretTracker::run(Chip &chip, u64 end)
{
    Propagation<false> propagation(*this);
    return interpret(chip, propagation, end);
}

} // namespace hopelab
