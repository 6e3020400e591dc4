# shellcheck shell=bash
# Shared by the benchmarks beside this file, which `run` starts.
set -euo pipefail
: "${BRINGUP:?start this through benches/run}" "${PEERS:?start this through benches/run}"
BENCHES=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
export LAB_NAME=${LAB_NAME:-bench}
# shellcheck disable=SC2034 # The benchmarks use them.
MASTER=master1.lab.test NODE=node1.lab.test
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

lab() { "$BENCHES/../examples/lab/lab" "$@"; }

# Starts the lab, which is removed at the end, and runs this script again on its network.
enter_lab() {
    [[ -z ${LAB_INVENTORY:-} ]] || return 0
    lab inventory >/dev/null 2>&1 || trap 'rm -rf "$SCRATCH"; lab down' EXIT
    lab up
    LAB_INVENTORY=$(lab inventory) lab run "$0" "$@"
    exit
}

# In microseconds.
now() { echo "${EPOCHREALTIME/[.,]/}"; }

# percentile P: of the numbers on standard input.
percentile() { sort -n | awk -v p="$1" '{ seen[NR] = $1 } END { print seen[int((NR * p + 99) / 100)] }'; }

# median_time RUNS COMMAND...: in microseconds. A run that fails ends the benchmark.
median_time() {
    local start
    for _ in $(seq "$1"); do
        start=$(now)
        "${@:2}" >"$SCRATCH/said" 2>&1 </dev/null || { tail -n 20 "$SCRATCH/said" >&2 && exit 1; }
        echo $(($(now) - start))
    done | percentile 50
}

# compare LABEL OURS THEIRS: both in microseconds.
compare() {
    awk -v label="$1" -v ours="$2" -v theirs="$3" \
        'BEGIN { printf "%s: %.0f ms against %.0f ms, %.2f times as fast\n", label, ours / 1000, theirs / 1000, theirs / ours }'
}

# playbook pipelining|mitogen NAME [ARGUMENT...]: one of peers/, with the fastest key exchange.
playbook() {
    local settings=(ANSIBLE_PIPELINING=1 ANSIBLE_DEPRECATION_WARNINGS=0 PYTHONUNBUFFERED=1
        'ANSIBLE_SSH_ARGS=-o KexAlgorithms=ecdh-sha2-nistp256')
    [[ $1 != mitogen ]] || settings+=(ANSIBLE_STRATEGY=mitogen_linear
        "ANSIBLE_STRATEGY_PLUGINS=$(echo "$PEERS"/lib/python*/site-packages/ansible_mitogen/plugins/strategy)")
    env "${settings[@]}" "$PEERS/bin/ansible-playbook" -i "$LAB_INVENTORY" "$BENCHES/peers/$2.yml" "${@:3}"
}

# until_loop HOSTS QUERY RETRIES [PODS]: upstream's loop at its shortest delay.
until_loop() {
    playbook pipelining until -l "$1" -e "$(jq -nc --arg query "$2" --arg tries "$3" --arg pods "${4:-}" '{$query, $tries, $pods}')"
}

# against_ansible LABEL OURS RUNS FORKS NAME: compares with the fastest way to run a playbook. FORKS is a list,
# of which the best is left in $best_forks.
against_ansible() {
    local way forks time best=0 best_way
    for way in pipelining mitogen; do
        for forks in $4; do
            time=$(median_time "$3" playbook $way "$5" --forks "$forks")
            ((best > 0 && best < time)) || best=$time best_way=$way best_forks=$forks
        done
    done
    compare "$1, against Ansible ($best_way, $best_forks forks)" "$2" "$best"
}

# against_ssh LABEL RUNS COMMAND HOST...: compares the command in the array $ours with parallel ssh, and leaves its time
# in $our_time. The two take turns, since the machine's speed drifts by more than they differ.
against_ssh() {
    for _ in $(seq "$2"); do
        # shellcheck disable=SC2154
        median_time 1 "${ours[@]}" >>"$SCRATCH/ours"
        median_time 1 parallel_ssh "${@:3}" >>"$SCRATCH/theirs"
    done
    our_time=$(percentile 50 <"$SCRATCH/ours")
    compare "$1, against parallel ssh" "$our_time" "$(percentile 50 <"$SCRATCH/theirs")"
}

# parallel_ssh COMMAND HOST...
parallel_ssh() {
    local directory=${LAB_INVENTORY%/*}
    printf '%s\n' "${@:2}" | xargs -P 0 -I HOST ssh -nF none -l root -i "$directory/id_ed25519" \
        -o "UserKnownHostsFile=$directory/known_hosts" -o KexAlgorithms=ecdh-sha2-nistp256 HOST "$1"
}

# demo_unit HOST...: a unit that starts and stops at once.
demo_unit() {
    local host
    for host; do
        printf '[Unit]\nStartLimitIntervalSec=0\n[Service]\nExecStart=/bin/sleep infinity\n' |
            lab exec "$host" sh -c 'cat >/etc/systemd/system/demo.service && systemctl daemon-reload && systemctl start demo'
    done
}

# api_requests PATTERN: how many requests the API server has ended, of the series that match.
api_requests() {
    lab exec $MASTER kubectl get --raw /metrics | awk -v pattern="$1" '$0 ~ pattern { sum += $NF } END { print sum + 0 }'
}
