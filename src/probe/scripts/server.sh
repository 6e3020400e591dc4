#!/bin/sh
# server.sh KUBECONFIGS: the API's address in the first that exists of these patterns. No more of it leaves the host.
# shellcheck disable=SC2086
any_exists() { for file; do [ ! -e "$file" ] || return 0; done && false; }
! any_exists $1 ||
    grep -hoE "server\"?: *[\"']?https://[^\"', }]+" $1 2>/dev/null | { read -r found && echo "server=https:${found##*https:}"; } || true
