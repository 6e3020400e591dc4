#!/bin/bash
# `restart service` on the lab's three hosts at once, against Ansible and against parallel ssh.
# shellcheck source=benches/lib.sh
. "$(dirname "$0")/lib.sh"
enter_lab "$@"

hosts=("$MASTER" "$NODE" node2.lab.test)
demo_unit "${hosts[@]}"
ours=("$BRINGUP" restart service demo --serial 100% --settle 0 -i "$LAB_INVENTORY")
against_ssh 'restart service' 21 'systemctl restart demo' "${hosts[@]}"
against_ansible 'restart service' "$our_time" 5 3 restart
