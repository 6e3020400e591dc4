#!/bin/bash
# What `up` adds to the components' own time: the stretches of a fresh install in which they wait for it.
# The master's way and a worker's run side by side, so the longer counts.
# Usage: benches/run up [ROUNDS]   (default: 9)
# shellcheck disable=SC2016 # The hosts' shells expand them.
# shellcheck source=benches/lib.sh
. "$(dirname "$0")/lib.sh"
enter_lab "$@"

# Prints, each with its time, when the API and the controllers became ready, and every change to a request or a Node.
observer='stamp() { while read -r line; do echo "${EPOCHREALTIME/./} $1 $line"; done; }
    until curl -fsk -o /dev/null https://127.0.0.1:8443/readyz; do sleep 0.1; done
    echo ready | stamp api
    for kind in csr nodes; do kubectl get $kind --watch --no-headers | stamp $kind & done
    until curl -fsk -o /dev/null https://127.0.0.1:8444/healthz; do sleep 0.1; done
    echo ready | stamp controllers
    wait'

started() { lab exec "$1" sh -c 'date -d "$(systemctl show -P InactiveExitTimestamp --timestamp us origin-node)" +%s%6N'; }

for _ in $(seq "${1:-9}"); do
    "$BRINGUP" reset --yes -i "$LAB_INVENTORY" >/dev/null 2>&1
    ansible-playbook -i "$LAB_INVENTORY" "$BENCHES/../examples/lab/install.yml" >/dev/null </dev/null
    lab exec $MASTER sh -c 'systemd-run --quiet --collect --unit observer -E HOME=/root -p StandardOutput=truncate:/run/observed bash -c "$(cat)"' <<<"${observer//\$/\$\$}"
    began=$(now)
    "$BRINGUP" up --settle 0 -i "$LAB_INVENTORY" >/dev/null 2>&1
    ended=$(now)
    lab exec $MASTER sh -c 'systemctl stop observer; cat /run/observed' |
        awk -v began="$began" -v ended="$ended" -v master="$(started $MASTER)" -v worker="$(started $NODE)" '
        function max(a, b) { return a > b ? a : b }
        function gap(from, to) { return to > from ? (to - from) / 1000 : 0 }
        $2 == "api" { api = $1 }
        $2 == "csr" && $NF == "Pending" && /client/ && !($3 in asked) { asked[$3] = $1 }
        # Until they run, nobody signs.
        $2 == "controllers" { split("", approving); for (name in asked) asked[name] = $1 }
        $2 == "csr" && $NF ~ /^Approved/ && $3 in asked && !done[$3]++ {
            whose = /master1/ ? "master" : "worker"
            approving[whose] = max(approving[whose], gap(asked[$3], $1))
        }
        # A serving certificate would have been there sooner by the time that its approval took.
        $2 == "csr" && $NF == "Pending" && /serving/ && !($3 in serving) { serving[$3] = $1 }
        $2 == "csr" && $NF ~ /^Approved/ && $3 in serving && !($3 in delay) { delay[$3] = $1 - serving[$3] }
        $2 == "csr" && $NF ~ /Issued/ && !issued[$3]++ && $1 - delay[$3] > last { last = $1 - delay[$3] }
        $2 == "nodes" && $4 == "Ready" && !ready[$3]++ { last = $1 }
        END {
            if (!api || !last || !approving["worker"]) exit 1
            checking = gap(began, master); joining = gap(api, worker); ending = gap(last, ended)
            added = checking + max(joining + approving["worker"], approving["master"]) + ending
            printf "up took %.0f ms, and added %.0f: %.0f before the first start; %.0f from the API to a worker and %.0f to approve it,",
                gap(began, ended), added, checking, joining, approving["worker"]
            printf " beside %.0f to approve the master; %.0f at the end\n", approving["master"], ending
        }'
done | tee "$SCRATCH/rounds"
added() { awk '{ print $7 + 0 }' "$SCRATCH/rounds" | percentile "$1"; }
echo "up added $(added 50) ms in the median, and $(added 100) ms at worst"
