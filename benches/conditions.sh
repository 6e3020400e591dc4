# shellcheck shell=bash disable=SC2034 # The scripts that source it use its variables.
# Conditions that can be met at will. Each sets a $host, and the scripts to $meet and $unmeet it there.

ours() { "$BRINGUP" wait "$@" -i "$LAB_INVENTORY" --settle 0 -e openshift_use_openshift_sdn=true; }

unit_is_active() {
    demo_unit "$NODE"
    host=$NODE unmeet='systemctl stop demo' meet='systemctl start demo'
}

# A firewall rule decides to the millisecond when the controllers' pod passes its health check.
pod_is_healthy() {
    host=$MASTER meet='nft delete table inet bench'
    unmeet="nft 'table inet bench { chain in { type filter hook input priority 0; tcp dport 8444 reject with tcp reset; }; }'"
}

subnet_is_there() {
    local subnet
    subnet=$(jq -nc --arg name "$NODE" \
        '{apiVersion: "network.openshift.io/v1", kind: "HostSubnet", metadata: {$name}, subnet: "10.130.0.0/23"}')
    host=$MASTER unmeet='kubectl delete hostsubnets --all' meet="echo '$subnet' | kubectl create -f -"
}
