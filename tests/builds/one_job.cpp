// Runs the job in its arguments, and prints the outcome. See job.hpp.
// For each word in LATER_POCL_FLAGS, it then sets POCL_EXTRA_BUILD_FLAGS to that word and runs the job again.

#include "job.hpp"

#include <cstdio>
#include <cstdlib>
#include <sstream>

int main(int argc, char **argv) {
    using namespace hotkern::test;
    const Job job = job_from({argv + 1, argv + argc});
    Outcome outcome = run_here(job);
    const char *const later = std::getenv("LATER_POCL_FLAGS");
    std::istringstream words(later != nullptr ? later : "");
    for (std::string flags; words >> flags; outcome = run_here(job))
        ::setenv("POCL_EXTRA_BUILD_FLAGS", flags.c_str(), 1);
    std::fputs(serialise(outcome).c_str(), stdout);
}
