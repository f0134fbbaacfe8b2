// Runs the job in its arguments, and prints the outcome. See job.hpp.

#include "job.hpp"

#include <cstdio>

int main(int argc, char **argv) {
    using namespace hotkern::test;
    std::fputs(serialise(run_here(job_from({argv + 1, argv + argc}))).c_str(), stdout);
}
