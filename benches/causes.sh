#!/bin/bash
# From a fault to its named cause, against the end of upstream's loop. The loops take half an hour.
# shellcheck source=benches/lib.sh
. "$(dirname "$0")/lib.sh"
enter_lab "$@"

names() {
    local id
    id=$("$BRINGUP" "${@:2}" -i "$LAB_INVENTORY" --deadline 2m --format json | jq -r '.findings[0].id') || true
    [[ $id == "$1" ]]
}

gives_up() { ! until_loop "$@"; }

# race FAULT WAIT HOST QUERY TRIES [PODS]: the tries are those of openshift-ansible 3.11, 5 s apart.
race() {
    lab fault "$1" 2>/dev/null
    compare "$1, by wait $2" "$(median_time 3 names "$1" wait "$2")" "$(median_time 1 gives_up "${@:3}")"
    lab heal 2>/dev/null
}

race name-resolves-elsewhere control-plane $MASTER 'kubectl get --request-timeout 1s pod -n kube-system' 72 'etcd api controllers'
race node-name-mismatch subnet $NODE "kubectl get node $NODE" 50
