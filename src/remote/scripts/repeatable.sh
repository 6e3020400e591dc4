# Follows job.sh in the long-lived shell. A repeatable script runs in the background and starts no program but its own,
# so it is cheap, and the shell stays free to hear `stop` or the end of its input.
# shellcheck shell=sh disable=SC2154

begin() {
    wait
    run "$@" 5>&1 >&3 | { report; echo "${mark}end 0"; } &
} 3>&1

# Looking at every process is dear, and is spared where the last job is over.
stop() {
    ! read -r _ _ state _ <"/proc/${!:-none}/stat" || [ "$state" = Z ] || end_rest
}

trap stop EXIT
