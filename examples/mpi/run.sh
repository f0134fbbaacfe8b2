#!/usr/bin/env bash
# Runs the example on 8 ranks of this machine, and checks how many compiles it took.
# Usage, beside example_mpi: run.sh bundle | redis | redis-killed | tune
set -euo pipefail

scenario=$1
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill -9 "$server" 2>/dev/null; rm -rf "$work"' EXIT

need() {
    command -v "$1" >/dev/null || { echo "skipped: $1 is not installed"; exit 77; }
}

start_redis() {
    need redis-server
    for _ in 1 2 3 4 5; do # the port may be taken
        local port=$((20000 + RANDOM % 10000))
        redis-server --bind 127.0.0.1 --port $port --save '' --dir "$work" >"$work/redis.log" &
        server=$!
        disown
        while kill -0 $server 2>/dev/null; do
            if grep -q 'Ready to accept' "$work/redis.log"; then
                # Eight ranks may crowd the server off a small machine's cores.
                export HOTKERN_REMOTE=redis://127.0.0.1:$port HOTKERN_REMOTE_TIMEOUT=10s
                return
            fi
            sleep 0.05
        done
    done
    cat "$work/redis.log"
    exit 1
}

need mpirun
unset HOTKERN_REMOTE HOTKERN_BUNDLES HOTKERN_CACHE
# Open MPI, on one machine with fewer cores than ranks, perhaps as root in a container.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 # Open MPI leaks
export POCL_CACHE_DIR=$work/pocl

arguments=("$work/caches")
if [ "$scenario" = bundle ]; then arguments+=(bundle); else start_redis; fi
if [ "$scenario" = tune ]; then arguments+=(tune); fi

mpirun -n 8 ./example_mpi "${arguments[@]}" 2>&1 </dev/null | while read -r line; do
    if [ "$scenario" = redis-killed ] && [ "$line" = "step 2 of 4" ]; then kill -9 "$server"; fi
    echo "$line"
done | tee "$work/output"

if [ "$scenario" = redis-killed ]; then
    server=
    grep -q 'cannot use the remote store' "$work/output"
    grep -q ' compiles of 4 kernels, 0 wrong results' "$work/output"
elif [ "$scenario" = tune ]; then
    grep -qx '2 trials of 2 points, 0 wrong results' "$work/output"
else
    grep -qx '4 compiles of 4 kernels, 0 wrong results' "$work/output"
fi
